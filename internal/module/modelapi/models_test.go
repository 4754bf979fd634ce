package modelapi_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/app/apptest"
	"github.com/bureauhq/bureau/internal/test/testenv"
	"github.com/bureauhq/bureau/internal/tool/engine"
	"github.com/bureauhq/bureau/internal/tool/model"
	"github.com/bureauhq/bureau/internal/tool/tooltest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func TestDownloadAndRemove(t *testing.T) {
	// The system's English is the pinned file, so its folder can be the mirror.
	english := model.Store{Program: testenv.Program(t, engine.Tesseract.Name)}.Installed()["eng"]
	if pinned, _ := model.Lookup("eng"); english.Size != pinned.Size {
		testenv.Missing(t, "needs Tesseract's English from tessdata_fast")
	}
	mirror := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(english.Path))))
	defer mirror.Close()
	config := apptest.Config(t, "")
	config.ModelMirror = mirror.URL
	s := apptest.StartWith(t, config)
	operator, owner := s.System(), s.Owner()

	operator.Do("models.download", `{"language": ["eng"]}`).Want("result.info.models.0.status", "system")
	operator.Fail(fault.Conflict, "models.remove", `{"language": "eng"}`)

	tooltest.Hide(t, engine.Tesseract)
	owner.Fail(fault.Forbidden, "models.download", `{"language": ["eng"]}`)
	operator.Fail(fault.InvalidInput, "models.download", `{"language": ["eng", "klingon"]}`)
	operator.Do("models.download", `{"language": ["eng"], "dry_run": true}`).Want("result.info.models.0.status", "available")
	operator.Do("models.download", `{"language": ["eng"]}`).Want("result.info.models.0.status", "downloaded")

	owner.Fail(fault.Forbidden, "models.remove", `{"language": "eng"}`)
	operator.Do("models.remove", `{"language": "eng", "dry_run": true}`)
	owner.Do("models.list", `{"installed": true}`).Want("0.language", "eng", "0.name", "English", "0.status", "downloaded")
	operator.Do("models.remove", `{"language": "eng"}`)
	operator.Fail(fault.NotFound, "models.remove", `{"language": "eng"}`)

	mirror.Close()
	operator.Fail(fault.Failed, "models.download", `{"language": ["eng"]}`)
}
