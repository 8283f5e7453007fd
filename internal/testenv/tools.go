package testenv

import (
	"bytes"
	"errors"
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
	prefix, err := condaPackage(x.folder, x.spec)
	return filepath.Join(prefix, "bin"), err
}

func (x tool) isIn(dir string) bool {
	out, err := exec.Command(filepath.Join(dir, x.probe[0]), x.probe[1:]...).Output()
	return err == nil && bytes.Contains(out, []byte(x.version))
}

// installed returns a folder under the tools folder, which install has filled once for all test processes.
func installed(folder string, install func(prefix string) error) (string, error) {
	root, err := toolsDir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	prefix := filepath.Join(root, folder)
	lock := flock.New(prefix + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	done := filepath.Join(prefix, ".installed")
	if _, err := os.Stat(done); err == nil {
		return prefix, nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	if err := install(prefix); err != nil {
		return "", fmt.Errorf("installing %s: %w", folder, err)
	}
	return prefix, os.WriteFile(done, nil, 0o644)
}

// runInstaller runs a package manager, which may be missing.
func runInstaller(program string, args ...string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%s is %w", program, errUnavailable)
	}
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

// condaPackage returns the prefix of a package from conda-forge.
func condaPackage(folder, spec string) (string, error) {
	return installed(folder, func(prefix string) error {
		for _, installer := range []string{"micromamba", "mamba", "conda"} {
			err := runInstaller(installer, "create", "-q", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", spec)
			if !errors.Is(err, errUnavailable) {
				return err
			}
		}
		return fmt.Errorf("micromamba is %w", errUnavailable)
	})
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
