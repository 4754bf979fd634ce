package email

import (
	"strings"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { tooltest.Main(m, Tools) }

func TestRead(t *testing.T) {
	path := tooltest.Write(t, "order.eml", []byte(strings.Join([]string{
		"From: Ana Ruiz <ana@example.com>", "Subject: Order", "Content-Type: multipart/mixed; boundary=b", "",
		"--b", "Content-Type: text/html", "", "<p>Two <b>cases</b></p>",
		"--b", "Content-Disposition: attachment; filename=a.txt", "", "first",
		"--b", `Content-Disposition: attachment; filename="../a.txt"`, "", "second", "--b--", "",
	}, "\r\n")))
	result := tooltest.Run(t, ReadTool(), tooltest.Params{"input": []string{path}})
	if want := "From: Ana Ruiz <ana@example.com>\nSubject: Order\nAttachments: a.txt, a.txt\n\nTwo cases"; result.Text != want {
		t.Errorf("the text is %q", result.Text)
	}
	if len(result.Files) != 2 || result.Files[1].Name != "a-2.txt" || string(tooltest.Read(t, result.Files[1].Path)) != "second" {
		t.Errorf("the outputs are %v", result.Files)
	}
	if mail := tooltest.Infos[Mail](t, result)[0]; mail.From.Email != "ana@example.com" || mail.Attachments[0].Size != 5 {
		t.Errorf("the info is %s", result.Info)
	}
	tooltest.Fail(t, ReadTool(), tooltest.Params{"input": []string{tooltest.Write(t, "a.eml", []byte("%PDF-1.7"))}}, fault.InvalidInput)
	tooltest.BadFiles(t, ReadTool(), path, nil)
	tooltest.Declarations(t, Tools())
}
