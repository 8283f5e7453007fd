package engine

import (
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

const smallExtension = "httpfs"

// signedExtension returns a real extension, from the user's cache.
func signedExtension(t *testing.T) []byte {
	t.Helper()
	if err := testExtensions.Install(t.Context(), nil, smallExtension); err != nil {
		t.Fatal(err)
	}
	root, _ := testExtensions.root()
	content, err := os.ReadFile(find(root, smallExtension))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func tampered(content []byte) []byte {
	content[len(content)/2]++
	return content
}

func mockRepository(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func serveExtension(content []byte, downloads *atomic.Int32) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path.Join(versionFolder("/"), smallExtension+extensionSuffix+".gz") {
			http.NotFound(w, r)
		} else if r.Method == http.MethodGet {
			downloads.Add(1)
			zipped, _ := gzip.NewWriterLevel(w, gzip.NoCompression)
			_, _ = zipped.Write(content)
			_ = zipped.Close()
		}
	}
}

func TestRacingInstallsFetchOnce(t *testing.T) {
	var downloads atomic.Int32
	x := Extensions{Dir: t.TempDir(), Source: "auto", Repository: mockRepository(t, serveExtension(signedExtension(t), &downloads))}
	var group errgroup.Group
	for range 3 {
		group.Go(func() error { return x.Install(t.Context(), nil, smallExtension) })
	}
	if err := group.Wait(); err != nil || downloads.Load() != 1 {
		t.Fatalf("got %v after %d downloads", err, downloads.Load())
	}
	x.Source = "none"
	_, conn := open(t, Config{Extensions: x, Load: []string{smallExtension}})
	wantRow(t, conn, "SELECT loaded FROM duckdb_extensions() WHERE extension_name = 'httpfs'", true)
}

func TestAutoFallsBackToWheels(t *testing.T) {
	silent := mockRepository(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_, conn := open(t, Config{Extensions: Extensions{Dir: t.TempDir(), Source: "auto", Repository: silent}, Load: []string{"tpch"}})
	wantRow(t, conn, "SELECT count(*) FROM tpch_queries()", int64(22))
}

func TestTamperedExtensionsAreRefused(t *testing.T) {
	content := tampered(signedExtension(t))
	x := Extensions{Dir: t.TempDir(), Source: "duckdb", Repository: mockRepository(t, serveExtension(content, new(atomic.Int32)))}
	if err := x.Install(t.Context(), nil, smallExtension); err == nil || !strings.Contains(err.Error(), "signature") || find(x.Dir, smallExtension) != "" {
		t.Errorf("installing gave %v", err)
	}
	if err := os.WriteFile(filepath.Join(x.Dir, smallExtension+extensionSuffix), content, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(t.Context(), Config{Extensions: x, Load: []string{smallExtension}}); err == nil || !strings.Contains(err.Error(), "signature") {
		t.Errorf("loading gave %v", err)
	}
}

func TestAWheelWithAnotherHashIsRefused(t *testing.T) {
	index := t.TempDir()
	if err := os.WriteFile(filepath.Join(index, wheelName(smallExtension)+"-1.5.5-py3-none-any.whl"), []byte("other bytes"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PIP_NO_INDEX", "1")
	t.Setenv("PIP_FIND_LINKS", index)
	err := Extensions{Dir: t.TempDir(), Source: "wheels"}.Install(t.Context(), nil, smallExtension)
	if err == nil || !strings.Contains(err.Error(), "HASHES") || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v", err)
	}
}

func TestMissingAndUnknownExtensions(t *testing.T) {
	x := Extensions{Dir: t.TempDir(), Source: "none"}
	if err := x.Install(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "lakegate extensions install") {
		t.Errorf("a missing extension gave %v", err)
	}
	if err := x.Install(t.Context(), nil, "spatial"); err == nil || !strings.Contains(err.Error(), "does not use") {
		t.Errorf("an unknown extension gave %v", err)
	}
}

func TestEveryExtensionIsPinnedForFourPlatforms(t *testing.T) {
	version, _ := Versions()
	for _, name := range slices.Concat(defaultExtensions, optionalExtensions) {
		if pin := requirementsFor([]string{name}); !strings.Contains(pin, "=="+version+" ") || strings.Count(pin, "--hash=sha256:") != 4 {
			t.Errorf("%s is pinned as %q", name, pin)
		}
	}
}
