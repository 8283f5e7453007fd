// Package testenv starts real services on loopback, for tests and benchmarks:
// PostgreSQL, SeaweedFS, Kafka and the gateway itself. No process that it starts
// outlives the caller, even one that is killed.
//
// PostgreSQL and SeaweedFS are taken from the PATH, or else installed from
// conda-forge on first use, into the folder named by LAKEGATE_TEST_TOOLS or a
// cache folder. Client libraries are installed there too, each by its language's
// package manager. Where that is not possible the test is skipped, or with
// CI=true it fails.
package testenv

import (
	"errors"
	"os"
)

// T is the part of testing.TB that this package needs. Fatalf and Skipf must not return.
type T interface {
	Helper()
	Cleanup(func())
	Failed() bool
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Skipf(format string, args ...any)
	TempDir() string
}

var errUnavailable = errors.New("needed, and not on the PATH")

// check ends the test on an error.
func check(t T, err error) {
	t.Helper()
	if errors.Is(err, errUnavailable) && os.Getenv("CI") != "true" {
		t.Skipf("%v", err)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
}
