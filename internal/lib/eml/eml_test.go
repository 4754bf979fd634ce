package eml

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

const order = `Received: from mail.example.com
 by mx.example.net; Tue, 2 Mar 2027 09:30:00 +0100
From: =?ISO-8859-1?Q?=C5se_N=F8r?= <ase@example.com>
To: Ruiz, Ana <ana@example.com>; bo@example.com
Subject: =?ISO-2022-JP?B?GyRCQEE1YT1xGyhC?=
Date: Tue, 2 Mar 2027 09:30:00 +0100
Message-ID: <2@example.com>
References: <0@example.com>
 <1@example.com>
Content-Type: multipart/mixed; boundary=outer

--outer
Content-Type: multipart/alternative; boundary=inner

--inner
Content-Type: text/plain; charset=windows-1252; format=flowed
Content-Transfer-Encoding: quoted-printable

It comes to=20
=80 5.
--inner
Content-Type: text/html

<p>It comes to &euro; 5.</p>
--inner--
--outer
Content-Type: text/csv; charset=windows-1252
Content-Disposition: attachment; filename*=iso-8859-1''..%2FR%E9sum%E9.csv
Content-Transfer-Encoding: base64

xXNlCg==
--outer
Content-Type: image/png
Content-ID: <logo>

PNG
--outer--
`

func TestRead(t *testing.T) {
	for _, source := range []string{order, strings.ReplaceAll(order, "\n", "\r\n"), "From ase@example.com Tue Mar  2 09:30:00 2027\n" + order} {
		m, err := Read(strings.NewReader(source))
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%v|%v|%s|%v|%s|%v|%s|%s|%v", m.From, m.To, m.Subject, m.Date.UTC(), m.MessageID, m.References, m.Text, m.HTML, m.Warnings)
		want := "[Åse Nør <ase@example.com>]|[\"Ruiz, Ana\" <ana@example.com> bo@example.com]|請求書|2027-03-02 08:30:00 +0000 UTC|2@example.com|" +
			"[0@example.com 1@example.com]|It comes to € 5.|<p>It comes to &euro; 5.</p>|[]"
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		// An attachment keeps its bytes, whatever encoding its text is in.
		if got := fmt.Sprint(m.Attachments); got != "[{Résumé.csv text/csv false [197 115 101 10]} {attachment-2.png image/png true [80 78 71]}]" {
			t.Errorf("the attachments are %s", got)
		}
	}
}

func TestWhatIsCutShortIsSaid(t *testing.T) {
	cut, _, _ := strings.Cut(order, "Cg==")
	m, err := Read(strings.NewReader(cut))
	if err != nil || len(m.Attachments) != 0 || !strings.Contains(fmt.Sprint(m.Warnings), "'Résumé.csv' is damaged") || m.Text != "It comes to € 5." {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestRefusals(t *testing.T) {
	const head = "From: a@example.com\nContent-Type: multipart/mixed; boundary=b\n\n"
	for source, want := range map[string]error{
		"": ErrNotMail, "Note: buy milk\n\nand tea": ErrNotMail, head + strings.Repeat("--b\n\na\n", MaxParts) + "--b--\n": ErrTooLarge,
	} {
		if _, err := Read(strings.NewReader(source)); !errors.Is(err, want) {
			t.Errorf("%.30q: got %v", source, err)
		}
	}
}

func TestPlainText(t *testing.T) {
	got := PlainText(`<style>p{}</style><p>Dear <b>Ana</b>,
		hello</p><div><div>Pay <a href="https://example.com/p">here</a></div></div><table><tr><td>Tea<td>5<tr><td>Milk<td>2</table>`)
	if want := "Dear Ana, hello\n\nPay here (https://example.com/p)\nTea\t5\nMilk\t2"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestPlainTextNumbersListsAndSkipsWhatIsHidden(t *testing.T) {
	got := PlainText(`<div style="color:red; DISPLAY: none">Preview</div><ol start=3> <li>Tea<ul><li>green</ul> <li>Milk</ol>`)
	if want := "3. Tea\n- green\n4. Milk"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheFirstMailOfAMailbox(t *testing.T) {
	const head = "From a@example.com Mon May  5 10:00:00 2025\nFrom: \"Ruiz, Ana\" <a@example.com>\nSubject: Hi\n\n"
	m, err := Read(strings.NewReader(head + "first\n\n" + head + "second\n"))
	if err != nil || m.Text != "first" || len(m.Warnings) != 1 || fmt.Sprint(m.From) != `["Ruiz, Ana" <a@example.com>]` {
		t.Errorf("got %+v, %v", m, err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(order)
	f.Fuzz(func(t *testing.T, source string) {
		if m, err := Read(strings.NewReader(source)); err == nil && m.Text+m.Subject != clean(m.Text+m.Subject) && !strings.Contains(m.Text, "\r") {
			t.Errorf("the text is not clean: %q", m.Text+m.Subject)
		}
	})
}
