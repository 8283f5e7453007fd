package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// StartPgBouncer pools connections to the server at HOST:PORT until the test ends, and returns its own address.
// It admits the roles whose passwords it is given. A setting is a line of pgbouncer.ini.
func StartPgBouncer(t T, server string, passwords map[string]string, settings ...string) string {
	t.Helper()
	program, env, err := pgBouncer()
	check(t, err)
	dir, err := ScratchDir("pgbouncer")
	check(t, err)
	owner, err := unprivilegedUser()
	check(t, err)
	ports, err := freePorts(1)
	check(t, err)
	host, port, err := net.SplitHostPort(server)
	check(t, err)

	var users strings.Builder
	for role, password := range passwords {
		fmt.Fprintf(&users, "%q %q\n", role, password)
	}
	config := fmt.Sprintf(pgBouncerConfig, host, port, ports[0], strings.Join(settings, "\n"))
	check(t, os.WriteFile(filepath.Join(dir, "users"), []byte(users.String()), 0o644))
	check(t, os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(config), 0o644))

	p, err := launch{argv: []string{program, "pgbouncer.ini"}, env: env, dir: dir, logPath: filepath.Join(dir, "log"), user: owner, orphaned: "KILL"}.start()
	check(t, err)
	t.Cleanup(func() {
		_ = p.stop(syscall.SIGKILL)
		if t.Failed() {
			t.Logf("PgBouncer's log:\n%s", abridge(p.log()))
		}
	})
	address := fmt.Sprintf("127.0.0.1:%d", ports[0])
	check(t, p.await(func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}))
	return address
}

const pgBouncerConfig = `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
%s
`

// pgBouncer returns the program and its environment. conda-forge has no such package,
// so unless it is on the PATH it is the version that the machine's APT sources hold.
func pgBouncer() (program string, env []string, err error) {
	if program, err := exec.LookPath("pgbouncer"); err == nil {
		return program, Environ(), nil
	}
	prefix, err := installed("pgbouncer", func(prefix string) error { return unpackDebian(prefix, "pgbouncer") })
	libraries, _ := filepath.Glob(filepath.Join(prefix, "usr", "lib", "*-linux-gnu"))
	return filepath.Join(prefix, "usr", "sbin", "pgbouncer"), append(Environ(), "LD_LIBRARY_PATH="+strings.Join(libraries, ":")), err
}

// unpackDebian unpacks a package under prefix, with those that it needs and the machine lacks. It changes nothing elsewhere.
func unpackDebian(prefix, name string) error {
	state := filepath.Join(prefix, "apt")
	defer func() { _ = os.RemoveAll(state) }()
	for _, dir := range []string{"lists", "archives"} {
		if err := os.MkdirAll(filepath.Join(state, dir, "partial"), 0o755); err != nil {
			return err
		}
	}
	private := []string{"-qy", "-o", "Dir::State::lists=" + filepath.Join(state, "lists"), "-o", "Dir::Cache=" + state, "-o", "Debug::NoLocking=1"}
	for _, args := range [][]string{{"update"}, {"install", "--download-only", "--no-install-recommends", "--reinstall", name}} {
		if err := runInstaller("apt-get", append(args, private...)...); err != nil {
			return err
		}
	}
	packages, _ := filepath.Glob(filepath.Join(state, "archives", "*.deb"))
	for _, file := range packages {
		if err := runInstaller("dpkg-deb", "-x", file, prefix); err != nil {
			return err
		}
	}
	return nil
}
