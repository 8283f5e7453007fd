package main

import (
	"embed"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed *.java *.py
var programs embed.FS

// program writes out the source of a client, and returns its path.
func (r *run) program(name string) string {
	source, err := programs.ReadFile(name)
	r.check(err)
	path := filepath.Join(r.TempDir(), name)
	r.check(os.WriteFile(path, source, 0o600))
	return path
}

func (r *run) jdbcURL(address string) string {
	server, err := url.Parse(address)
	r.check(err)
	password, _ := server.User.Password()
	query := url.Values{"sslmode": {"disable"}, "user": {server.User.Username()}, "password": {password}}
	return "jdbc:postgresql://" + server.Host + server.Path + "?" + query.Encode()
}

// timesFrom runs a client that prints a line for each run: its nanoseconds, and then any answer. It returns the last answer.
func (r *run) timesFrom(program *exec.Cmd) (times []time.Duration, answer string) {
	program.Stderr = os.Stderr
	out, err := program.Output()
	r.check(err)
	for line := range strings.Lines(string(out)) {
		var nanoseconds string
		nanoseconds, answer, _ = strings.Cut(strings.TrimSpace(line), " ")
		took, err := time.ParseDuration(nanoseconds + "ns")
		r.check(err)
		times = append(times, took)
	}
	return times, answer
}
