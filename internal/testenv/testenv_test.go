package testenv

import (
	"net/http"
	"os/exec"
	"testing"
)

func TestPostgresIsTheReference(t *testing.T) {
	const query = `SELECT current_setting('server_version_num')::int / 10000, current_setting('TimeZone'), datcollate,
		pg_encoding_to_char(encoding) FROM pg_database WHERE datname = current_database()`
	url := Postgres(t)
	out, err := exec.Command(Psql(t), "-XAtc", query, url).CombinedOutput()
	if want := "17|UTC|C|UTF8\n"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
	if url == Postgres(t) {
		t.Error("two calls gave the same database")
	}
}

func TestBucketNeedsItsKeys(t *testing.T) {
	bucket := S3(t)
	if err := request(http.MethodGet, bucket.Endpoint+"/"+bucket.Name, nil, http.StatusForbidden); err != nil {
		t.Error(err)
	}
}
