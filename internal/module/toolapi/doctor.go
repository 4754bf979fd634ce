package toolapi

import (
	"context"
	"sync"

	"github.com/bureauhq/bureau/internal/handler"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/sandbox"
	"github.com/bureauhq/bureau/internal/tool/engine"
)

// A Report is what 'bureau doctor' shows. It has paths of this machine, so it is
// not served.
type Report struct {
	Engines []EngineStatus `json:"engines"`
	// Install is one command for all the engines that are missing, if any is.
	Install     string               `json:"install,omitempty"`
	Protections []sandbox.Protection `json:"protections"`
}

// An EngineStatus is what was found of one engine.
type EngineStatus struct {
	Name      string        `json:"name"`
	Installed bool          `json:"installed"`
	Version   string        `json:"version,omitempty"`
	Path      string        `json:"path,omitempty"`
	Unlocks   string        `json:"unlocks"`
	Lacks     []engine.Lack `json:"lacks,omitempty"`
}

// Diagnose looks for every engine, and asks each that it finds for its version
// and what it can do.
func Diagnose(ctx context.Context) Report {
	all := engine.All()
	report := Report{Engines: make([]EngineStatus, len(all)), Protections: sandbox.Protections()}
	var missing []*engine.Engine
	var versions sync.WaitGroup
	for i, e := range all {
		path, err := e.Find()
		report.Engines[i] = EngineStatus{Name: e.Name, Installed: err == nil, Path: path, Unlocks: e.Unlocks}
		if err != nil {
			missing = append(missing, e)
			continue
		}
		versions.Go(func() {
			found := &report.Engines[i]
			found.Version, _ = e.Version(ctx)
			found.Lacks = e.Lacks(ctx, found.Version)
		})
	}
	versions.Wait()
	if missing != nil {
		report.Install = engine.InstallCommand(missing...)
	}
	return report
}

// An EngineSummary is what an admin may know of an engine.
type EngineSummary struct {
	Name      string        `json:"name"`
	Installed bool          `json:"installed"`
	Version   string        `json:"version,omitempty"`
	Unlocks   string        `json:"unlocks"`
	Hint      string        `json:"hint,omitempty" doc:"The command that installs it."`
	Lacks     []engine.Lack `json:"lacks,omitempty" doc:"What the installed build cannot do, each with its cure."`
}

func listEngines(ctx context.Context, _ *handler.Request, _ struct{}) (page op.Page[EngineSummary], _ error) {
	all := engine.All()
	for i, found := range Diagnose(ctx).Engines {
		summary := EngineSummary{Name: found.Name, Installed: found.Installed, Version: found.Version, Unlocks: found.Unlocks, Lacks: found.Lacks}
		if !found.Installed {
			summary.Hint = engine.InstallCommand(all[i])
		}
		page.Items = append(page.Items, summary)
	}
	return page, nil
}
