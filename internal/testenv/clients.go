package testenv

import (
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	jdbcVersion = "42.7.15"
	odbcVersion = "17_00_0002"
)

// Java returns a command that runs a Java source file, with pgJDBC on its class path.
func Java(t T, source string, args ...string) *exec.Cmd {
	t.Helper()
	need(t, "java")
	prefix, err := installed("pgjdbc-"+jdbcVersion, func(prefix string) error {
		return runInstaller("mvn", "-q", "-B", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
			"-Dartifact=org.postgresql:postgresql:"+jdbcVersion, "-DoutputDirectory="+prefix)
	})
	check(t, err)
	return command("java", append([]string{"-XX:TieredStopAtLevel=1", "-cp", filepath.Join(prefix, "*"), source}, args...)...)
}

// Python returns a command that runs Python in a virtual environment with the requirements.
func Python(t T, requirements []string, args ...string) *exec.Cmd {
	t.Helper()
	prefix, err := installed(folderFor("python", requirements), func(prefix string) error {
		if err := runInstaller("python3", "-m", "venv", prefix); err != nil {
			return err
		}
		pip := []string{"install", "-q", "--no-compile", "--disable-pip-version-check"}
		return runInstaller(filepath.Join(prefix, "bin", "pip"), append(pip, requirements...)...)
	})
	check(t, err)
	return command(filepath.Join(prefix, "bin", "python"), args...)
}

// Node returns a command that runs Node.js, able to require the npm packages.
func Node(t T, packages []string, args ...string) *exec.Cmd {
	t.Helper()
	need(t, "node")
	prefix, err := installed(folderFor("node", packages), func(prefix string) error {
		return runInstaller("npm", append([]string{"install", "--prefix", prefix, "--ignore-scripts", "--no-audit", "--no-fund"}, packages...)...)
	})
	check(t, err)
	cmd := command("node", args...)
	cmd.Env = append(cmd.Env, "NODE_PATH="+filepath.Join(prefix, "node_modules"))
	return cmd
}

// ODBC returns the paths of two shared libraries: unixODBC's driver manager, and psqlODBC's Unicode driver.
func ODBC(t T) (manager, driver string) {
	t.Helper()
	prefix, err := condaPackage("psqlodbc-"+odbcVersion, "psqlodbc="+odbcVersion)
	check(t, err)
	return filepath.Join(prefix, "lib", "libodbc.so.2"), filepath.Join(prefix, "lib", "psqlodbcw.so")
}

// folderFor names an installation by what it holds, so that a changed version is installed afresh.
func folderFor(language string, packages []string) string {
	return fmt.Sprintf("%s-%.6x", language, sha256.Sum256([]byte(strings.Join(packages, " "))))
}

func need(t T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		check(t, fmt.Errorf("%s is %w", program, errUnavailable))
	}
}

func command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = Environ()
	return cmd
}
