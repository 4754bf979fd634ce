package contract

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/store/db"
	"github.com/bureauhq/bureau/internal/store/db/dbtest"
	"github.com/bureauhq/bureau/internal/test/testenv"
)

// picture returns a PNG of one colour.
func picture(width, height int) string {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))) // a buffer takes it all
	return data.String()
}

// bomb returns a tiny PNG that declares 100,000 by 100,000 pixels.
func bomb() string {
	data := []byte(picture(1, 1))
	binary.BigEndian.PutUint32(data[16:], 100_000)
	binary.BigEndian.PutUint32(data[20:], 100_000)
	binary.BigEndian.PutUint32(data[29:], crc32.ChecksumIEEE(data[12:29]))
	return string(data)
}

var toolScenarios = []scenario{
	{"invalid_input", "out of range", everywhere, func(x *trial) {
		x.call("image.convert", `{"input":[%q],"format":"jpeg","quality":101}`, x.file("a.png", picture(4, 4)))
		x.want = patterns{"param": "quality", "message": "must be at most 100"}
	}},
	{"invalid_input", "several parameters", programs, func(x *trial) {
		x.call("image.convert", `{"input":[%q],"format":"doc","qualty":1}`, x.file("a.png", picture(4, 4)))
		x.want, x.also = patterns{"param": "format", "field_errors.#.field": `\["format","qualty"\]`}, "field_errors"
	}},
	{"invalid_input", "an unknown parameter", viaREST | viaMCP | onStore, func(x *trial) {
		x.call("image.info", `{"input":[%q],"colour":"red"}`, x.file("a.png", picture(4, 4)))
		x.want = patterns{"param": "colour", "message": "is not known; the parameters are: input.*"}
	}},
	{"invalid_input", "someone else's file", viaREST | viaMCP, func(x *trial) {
		x.call("checksum.compute", `{"input":[%q]}`, x.file("a.txt", "a"))
		x.token, x.want = x.owner.Member(op.Member).Origin.Token, patterns{"param": "input"}
	}},
	{"invalid_input", "an absent file", local | bridged, func(x *trial) {
		x.call("checksum.compute", `{"input":["absent.txt"]}`)
		x.want, x.unheard = patterns{"param": "input"}, true
	}},
	{"invalid_input", "not a picture", everywhere, func(x *trial) {
		x.call("image.convert", `{"input":[%q],"format":"jpeg"}`, x.file("a.png", "words"))
		x.want, x.job = patterns{"param": "input", "message": ".*a.png.*"}, true
	}},

	{"not_found", "a job", everywhere, func(x *trial) {
		x.call("jobs.get", `{"id":"job_absent"}`)
		x.want = patterns{"id": "job_absent"}
	}},
	{"not_found", "someone else's file", viaREST | viaMCP | onStore, func(x *trial) {
		id := x.owner.Upload("a.txt", strings.NewReader("a"))
		x.call("files.delete", `{"id":%q}`, id)
		x.token, x.want = x.owner.Member(op.Member).Origin.Token, patterns{"id": id}
	}},
	{"not_found", "a hidden tool", viaREST | viaMCP | onStore, func(x *trial) {
		x.call("tools.get", `{"id":"image.resize"}`)
		x.token, x.want = x.denied("image.*"), patterns{"id": "image.resize"}
	}},
	{"not_found", "a tool's id", viaREST, func(x *trial) {
		x.call("image.info", `{}`)
		x.alter, x.want = func(r *http.Request) { r.URL.Path = "/v1/tools/image.enhance/run" }, patterns{"id": "image.enhance"}
		x.astray = true
	}},
	{"not_found", "a route", viaREST, func(x *trial) {
		x.createBo()
		x.alter, x.want = func(r *http.Request) { r.URL.Path = "/v1/contcts" }, patterns{"id": "/v1/contcts"}
		x.astray = true
	}},
	{"not_found", "a command", commands, func(x *trial) {
		x.call("contacts.craete", `{}`)
		x.want, x.unheard = patterns{"id": "contacts craete", "remediation": ".*bureau contacts create.*"}, true
	}},

	{"missing_dependency", "no LibreOffice", everywhere, func(x *trial) {
		x.call("document.convert", `{"input":[%q],"format":"pdf"}`, x.file("a.rtf", `{\rtf1 a}`))
		x.want, x.job = patterns{"dependency": "soffice", "hint": ".*install.*libreoffice.*"}, true
	}},

	{"missing_model", "a language not downloaded", everywhere, func(x *trial) {
		testenv.Program(x, "tesseract")
		absent := x.owner.Do("models.list", `{}`)
		language := gjson.GetBytes(absent.Data, `#(status=="available").language`).Str
		x.call("image.ocr", `{"input":[%q],"language":%q}`, x.file("a.png", picture(4, 4)), language)
		x.want = patterns{"message": ".*bureau models download " + language + ".*"}
	}},

	{"unsupported", "a script that joins", everywhere, func(x *trial) {
		x.call("image.watermark", `{"input":[%q],"text":"سلام"}`, x.file("a.png", picture(64, 64)))
		x.job = true
	}},

	{"permission_denied", "the token's pattern", programs, func(x *trial) {
		x.call("contacts.delete", `{"id":%q}`, x.ana)
		x.token = x.denied("*.delete")
	}},
	{"permission_denied", "the account's pattern", inConsole, func(x *trial) {
		x.call("contacts.delete", `{"id":%q}`, x.ana)
		x.as(x.narrowed(`"deny":["*.delete"]`))
	}},
	{"permission_denied", "a tool and the role", everywhere, func(x *trial) {
		x.call("checksum.compute", `{"input":[%q]}`, x.file("a.txt", "a"))
		x.as(x.member(op.ReadOnly))
	}},
	{"permission_denied", "the command line's pattern", viaStdio | viaBridge, func(x *trial) {
		x.call("contacts.delete", `{"id":%q}`, x.ana)
		x.flags, x.unheard = []string{"--deny", "*.delete"}, x.way == viaBridge
	}},
	{"permission_denied", "outside the root", viaStdio | viaBridge, func(x *trial) {
		outside := filepath.Join(x.TempDir(), "a.txt")
		must(x.T, os.WriteFile(outside, nil, 0o600))
		x.call("checksum.compute", `{"input":[%q]}`, outside)
		x.unheard = x.way == viaBridge
	}},

	{"timeout", "an engine hangs", programs, func(x *trial) {
		x.call("document.convert", `{"input":[%q],"format":"html","timeout_seconds":1}`, x.endless())
		x.want, x.job = patterns{"seconds": "1"}, true
	}},
	{"timeout", "the server's own limit", viaREST | inConsole, func(x *trial) {
		config := apptest.Config(x.T, dbtest.Migrated(x.T, db.SQLite))
		config.Jobs.Timeout = time.Second
		x.moveTo(apptest.StartWith(x.T, config))
		x.call("document.convert", `{"input":[%q],"format":"html"}`, x.endless())
		x.want, x.job = patterns{"seconds": "1"}, true
	}},

	{"limit_exceeded", "too many pixels", everywhere, func(x *trial) {
		x.call("image.convert", `{"input":[%q],"format":"jpeg"}`, x.file("a.png", bomb()))
		x.job = true
	}},

	{"cancelled", "stopped while it runs", everywhere, func(x *trial) {
		x.call("document.convert", `{"input":[%q],"format":"html"}`, x.endless())
		if x.way == viaStdio { // where only a stored job can be cancelled with an answer
			x.call(x.operation, `{"input":["a.md"],"format":"html","attach_to":%q}`, x.ana)
		}
		x.job, x.meanwhile = true, func(command *os.Process) {
			if x.eventually("the engine runs", func() bool { return x.sleepers() == 2 }); command != nil {
				_ = command.Signal(os.Interrupt) // if it has ended, its output says why
			} else {
				x.owner.Do("jobs.cancel", `{"id":%q}`, x.owner.Do("jobs.list", `{}`).Get("0.id"))
			}
		}
	}},

	{"external_failure", "an engine fails", everywhere, func(x *trial) {
		x.call("document.convert", `{"input":[%q],"format":"html"}`, x.file("a.md", "fail 3\n"))
		x.want, x.job = patterns{"program": "pandoc", "exit_code": "3", "stderr": `cannot go on with [^/]+`}, true
	}},

	{"failed", "a size out of reach", everywhere, func(x *trial) {
		x.call("image.compress", `{"input":[%q],"format":"jpeg","target_bytes":100}`, x.file("a.png", picture(512, 512)))
		x.job = true
	}},
}

// denied returns a token that a pattern narrows.
func (x *trial) denied(pattern string) string {
	return x.owner.Do("tokens.create", `{"name":"narrow","account":%q,"scopes":["all"],"deny":[%q]}`, x.owner.Account, pattern).Get("token")
}
