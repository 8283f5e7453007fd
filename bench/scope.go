package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/lakegate/lakegate/internal/testenv"
)

// A scope is to the benchmark what a test is to package testenv: it owns services and folders, and ends on an error.
type scope struct {
	cleanups []func()
	failed   bool
}

// inScope runs body, cleans up, and reports whether all went well.
func inScope(body func(*scope)) bool {
	s, done := &scope{}, make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			for _, cleanup := range slices.Backward(s.cleanups) {
				cleanup()
			}
		}()
		body(s)
	}()
	<-done
	return !s.failed
}

func (s *scope) Helper()                          {}
func (s *scope) Cleanup(f func())                 { s.cleanups = append(s.cleanups, f) }
func (s *scope) Failed() bool                     { return s.failed }
func (s *scope) Logf(format string, args ...any)  { fmt.Fprintf(os.Stderr, format+"\n", args...) }
func (s *scope) Skipf(format string, args ...any) { s.Fatalf(format, args...) }

func (s *scope) Errorf(format string, args ...any) {
	s.Logf(format, args...)
	s.failed = true
}

func (s *scope) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

func (s *scope) TempDir() string {
	dir, err := testenv.ScratchDir("bench")
	s.check(err)
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (s *scope) check(err error) {
	if err != nil {
		s.Fatalf("%v", err)
	}
}
