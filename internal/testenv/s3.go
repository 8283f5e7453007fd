package testenv

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// Bucket is an S3 bucket with the keys that open it. It takes path-style requests.
type Bucket struct {
	Name, KeyID, Secret, Region string
	Endpoint                    string // http://HOST:PORT
}

// URL is the bucket's root, with a final slash.
func (b Bucket) URL() string { return "s3://" + b.Name + "/" }

// Env holds the AWS_* variables that lead a gateway to the bucket.
func (b Bucket) Env() []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + b.KeyID, "AWS_SECRET_ACCESS_KEY=" + b.Secret,
		"AWS_REGION=" + b.Region, "AWS_ENDPOINT_URL=" + b.Endpoint,
	}
}

// S3Server is a running SeaweedFS.
type S3Server struct {
	process *process
	access  Bucket // without a name
	filer   string
}

var sharedS3 = sync.OnceValues(func() (*S3Server, error) {
	dir, err := ScratchDir("s3")
	if err != nil {
		return nil, err
	}
	return startS3(dir)
})

// S3 returns a new bucket, on a SeaweedFS that the whole test process shares.
func S3(t T) Bucket {
	t.Helper()
	server, err := sharedS3()
	check(t, err)
	return server.Bucket(t, "test-"+strings.ToLower(rand.Text()))
}

// StartS3 runs a server of its own until the test ends. It keeps its data in dir,
// and takes up what an earlier one left there.
func StartS3(t T, dir string) *S3Server {
	t.Helper()
	server, err := startS3(dir)
	check(t, err)
	t.Cleanup(func() { _ = server.process.stop(syscall.SIGTERM) })
	return server
}

// Bucket returns the named bucket, creating it if need be.
func (s *S3Server) Bucket(t T, name string) Bucket {
	t.Helper()
	// To SeaweedFS a bucket is a folder.
	if folder := s.filer + "/buckets/" + name + "/"; request(http.MethodGet, folder, nil, http.StatusOK) != nil {
		check(t, request(http.MethodPost, folder, nil, http.StatusCreated))
	}
	bucket := s.access
	bucket.Name = name
	return bucket
}

func startS3(dir string) (*S3Server, error) {
	bin, err := seaweedTool.binDir()
	if err != nil {
		return nil, err
	}
	if dir, err = prepareDir(dir); err != nil {
		return nil, err
	}
	parts := []string{"s3", "filer", "master", "volume"}
	ports, err := freePorts(2 * len(parts))
	if err != nil {
		return nil, err
	}
	server := &S3Server{
		access: Bucket{KeyID: "lakegate", Secret: rand.Text(), Region: "us-east-1", Endpoint: fmt.Sprintf("http://127.0.0.1:%d", ports[0])},
		filer:  fmt.Sprintf("http://127.0.0.1:%d", ports[1]),
	}
	identities := fmt.Sprintf(`{"identities": [{"name": "lakegate", "credentials": [{"accessKey": %q, "secretKey": %q}],
		"actions": ["Admin", "Read", "Write", "List", "Tagging"]}]}`, server.access.KeyID, server.access.Secret)
	if err := os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600); err != nil {
		return nil, err
	}
	argv := []string{filepath.Join(bin, "weed"), "-logdir=" + dir, "server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.volumeSizeLimitMB=1024", "-volume.max=1000", "-volume.preStopSeconds=0",
		"-filer", "-filer.localSocket=" + filepath.Join(dir, "filer.sock"),
		"-s3", "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-s3.iam=false", "-s3.config=s3.json",
		"-s3.localSocket=" + filepath.Join(dir, "s3.sock")}
	var sockets []string // No flag moves these.
	for i, part := range parts {
		grpcPort := ports[len(parts)+i]
		argv = append(argv, fmt.Sprintf("-%s.port=%d", part, ports[i]), fmt.Sprintf("-%s.port.grpc=%d", part, grpcPort))
		sockets = append(sockets, fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, grpcPort))
	}
	if err := removeAtExit(sockets...); err != nil {
		return nil, err
	}
	server.process, err = launch{argv: argv, env: Environ(), dir: dir, logPath: filepath.Join(dir, "log"), orphaned: "KILL"}.start()
	if err != nil {
		return nil, err
	}
	if err := server.process.await(server.ready); err != nil {
		return nil, fmt.Errorf("SeaweedFS: %w", err)
	}
	return server, nil
}

// ready succeeds once S3 answers, by turning away a stranger, and a file can be stored.
func (s *S3Server) ready() error {
	if err := request(http.MethodGet, s.access.Endpoint+"/probe/probe", nil, http.StatusForbidden); err != nil {
		return err
	}
	return request(http.MethodPut, s.filer+"/probe", strings.NewReader("probe"), http.StatusCreated)
}

func request(method, url string, body io.Reader, want int) error {
	req, err := http.NewRequest(method, url, body)
	if err != nil {
		return err
	}
	resp, err := (&http.Client{Timeout: startTimeout}).Do(req)
	if err != nil {
		return err
	}
	if resp.StatusCode != want {
		_ = resp.Body.Close()
		return fmt.Errorf("%s %s: %s", method, url, resp.Status)
	}
	return resp.Body.Close()
}
