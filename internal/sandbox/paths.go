package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bureauhq/bureau/internal/tool/engine"
)

// systemPaths is what every run may read: programs, libraries, shared data,
// fonts and facts about the hardware. All of /proc is not among them, since it
// shows other processes' command lines.
var systemPaths = []string{
	"/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share",
	"/usr/local/bin", "/usr/local/lib", "/usr/local/lib64", "/usr/local/share/fonts", "/nix/store",
	"/home/linuxbrew/.linuxbrew/Cellar", "/etc/ld.so.cache", "/etc/fonts", "/var/cache/fontconfig",
	"/dev/zero", "/dev/random", "/dev/urandom",
	"/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu", "/sys/devices/system/node",
}

// allowEngine lets a run use the engine at path.
func (s Sandbox) allowEngine(work *order, e *engine.Engine, path string) {
	work.Host.Engines[e.Name] = path
	work.Reads = slices.Concat(work.Reads, e.Reads, s.installation(path))
	if e.Sockets != "" {
		work.Sockets = append(work.Sockets, e.Sockets)
	}
	if models, err := filepath.Abs(s.Models); e.Models && s.Models != "" && err == nil {
		work.Host.Models = models
		work.Reads = append(work.Reads, models)
	}
}

// installation lists what belongs to a program that may be installed under a
// prefix of its own. It leaves out a folder that also holds Bureau's data or the
// user's, as ~/.local/share does.
func (s Sandbox) installation(program string) []string {
	if target, err := filepath.EvalSymlinks(program); err == nil {
		program = target
	}
	prefix, kind := filepath.Split(filepath.Dir(program))
	var folders []string
	switch kind {
	case "bin":
		for _, name := range []string{"bin", "lib", "lib64", "libexec", "share", "etc/fonts"} {
			folders = append(folders, filepath.Join(prefix, name))
		}
	case "program": // LibreOffice
		folders = []string{filepath.Clean(prefix)}
	}
	home, _ := os.UserHomeDir()
	private := []string{s.scratch(), s.Models, filepath.Join(home, ".local", "share")}
	return append(slices.DeleteFunc(folders, func(folder string) bool {
		return slices.ContainsFunc(private, func(path string) bool {
			return strings.HasPrefix(path+string(filepath.Separator), folder+string(filepath.Separator))
		})
	}), program)
}

// environment is all that a run learns of its surroundings.
func environment(scratch string) []string {
	env := []string{"PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8", "TZ=UTC"}
	for _, name := range []string{"HOME", "TMPDIR", "TMP", "TEMP"} {
		env = append(env, name+"="+scratch)
	}
	return env
}
