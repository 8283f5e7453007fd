package testenv

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A tool is a conda-forge package, which may be on the machine already.
type tool struct {
	folder  string   // under the tools folder
	spec    string   // for conda
	probe   []string // a command that prints the version
	version string   // what it prints
	also    string   // a folder outside the PATH where a system package puts it
}

func postgresTool(major int) tool {
	return tool{
		folder:  fmt.Sprintf("postgresql-%d", major),
		spec:    fmt.Sprintf("postgresql=%d", major),
		probe:   []string{"postgres", "--version"},
		version: fmt.Sprintf("(PostgreSQL) %d.", major),
		also:    fmt.Sprintf("/usr/lib/postgresql/%d/bin", major),
	}
}

var seaweedTool = tool{folder: "seaweedfs", spec: "seaweedfs=4.18", probe: []string{"weed", "version"}, version: " 4."}

// binDir returns the folder of the tool's programs, installing them if need be.
func (x tool) binDir() (string, error) {
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), x.also) {
		if filepath.IsAbs(dir) && x.isIn(dir) {
			program, err := filepath.EvalSymlinks(filepath.Join(dir, x.probe[0]))
			return filepath.Dir(program), err
		}
	}
	root, err := toolsDir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(root, x.folder+".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	prefix := filepath.Join(root, x.folder)
	return filepath.Join(prefix, "bin"), x.install(prefix)
}

func (x tool) isIn(dir string) bool {
	out, err := exec.Command(filepath.Join(dir, x.probe[0]), x.probe[1:]...).Output()
	return err == nil && bytes.Contains(out, []byte(x.version))
}

func (x tool) install(prefix string) error {
	done := filepath.Join(prefix, ".installed")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		installer, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
		create := exec.Command(installer, "create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", x.spec)
		if out, err := create.CombinedOutput(); err != nil {
			return fmt.Errorf("installing %s: %w\n%s", x.spec, err, out)
		}
		return os.WriteFile(done, nil, 0o644)
	}
	return fmt.Errorf("this needs %s: %w", x.spec, errUnavailable)
}

// toolsDir is never a shared temporary folder, where another user could plant a program.
func toolsDir() (string, error) {
	if dir := os.Getenv("LAKEGATE_TEST_TOOLS"); dir != "" {
		return filepath.Abs(dir)
	}
	if os.Geteuid() == 0 {
		// PostgreSQL will run as another user, who cannot read root's home.
		return "/var/cache/lakegate/tools", nil
	}
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "lakegate", "tools"), err
}
