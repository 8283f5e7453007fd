package monitor

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"go.uber.org/zap"
)

func TestEndpoints(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	m := New(zap.NewNop())
	defer m.Start(listener)()
	want := func(path string, status int, text string) {
		t.Helper()
		response, err := http.Get("http://" + listener.Addr().String() + path)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		if errors.Join(err, response.Body.Close()) != nil || response.StatusCode != status ||
			!strings.Contains(string(body), text) || strings.Contains(string(body), "secret") {
			t.Errorf("%s gave %d %.100q, want %d %q", path, response.StatusCode, body, status, text)
		}
	}
	want("/healthz", http.StatusOK, "ok")
	want("/metrics", http.StatusOK, "go_goroutines")
	want("/readyz", http.StatusServiceUnavailable, "starting")
	m.SetReady(func(context.Context) error { return nil })
	want("/readyz", http.StatusOK, "ok")
	m.SetReady(func(context.Context) error { return errors.New("a secret") })
	want("/readyz", http.StatusServiceUnavailable, "not ready")
	want("/healthz", http.StatusOK, "ok")
}
