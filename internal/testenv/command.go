package testenv

import (
	"path/filepath"
	"slices"
	"syscall"
)

// Command is a lakegate process that serves no clients.
type Command struct{ process *process }

// StartCommand runs lakegate in a folder, until it ends or the test does. Its temporary files go with the test's.
func StartCommand(t T, dir string, env []string, args ...string) *Command {
	t.Helper()
	scratch := t.TempDir()
	p, err := launch{
		argv:    append([]string{Binary(t)}, args...),
		env:     slices.Concat(Environ(), []string{"LAKEGATE_ADMIN_PASSWORD=" + AdminPassword, "LAKEGATE_EXTENSION_SOURCE=wheels", "TMPDIR=" + scratch}, env),
		dir:     dir,
		logPath: filepath.Join(scratch, "log"), orphaned: "KILL",
	}.start()
	check(t, err)
	t.Cleanup(func() {
		if _ = p.stop(syscall.SIGKILL); t.Failed() {
			t.Logf("lakegate %s printed:\n%s", args[0], abridge(p.log()))
		}
	})
	return &Command{p}
}

// Wait returns all that the process printed, and an error unless its status was 0.
func (c *Command) Wait() (output string, err error) {
	<-c.process.exited
	return c.process.log(), c.process.err
}

// Kill ends the process as kill -9 does.
func (c *Command) Kill() { _ = c.process.stop(syscall.SIGKILL) }

// Signal sends a signal, and does not wait.
func (c *Command) Signal(signal syscall.Signal) error { return c.process.cmd.Process.Signal(signal) }

// Log is what the process has printed so far.
func (c *Command) Log() string { return c.process.log() }

// PeakMemory is the most that the process had resident, in bytes, on Linux. The process must have ended.
func (c *Command) PeakMemory() int64 {
	return c.process.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
}
