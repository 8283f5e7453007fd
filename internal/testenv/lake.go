package testenv

import "path/filepath"

// Lake says where a DuckLake is, or will be.
type Lake struct {
	Dir     string // a gateway's data directory
	Catalog string // a postgres:// URL, sqlite:PATH, or "" for the embedded catalog in Dir
	Bucket  Bucket // zero if the files are in Dir
}

// EmbeddedLake is the place for a new lake that needs no service.
func EmbeddedLake(t T) Lake { return Lake{Dir: t.TempDir()} }

// SQLiteLake is the place for a new lake whose catalog is a SQLite file.
func SQLiteLake(t T) Lake {
	dir := t.TempDir()
	return Lake{Dir: dir, Catalog: "sqlite:" + filepath.Join(dir, "catalog.sqlite")}
}

// RemoteLake is the place for a new lake on PostgreSQL and S3.
func RemoteLake(t T) Lake {
	t.Helper()
	return Lake{Dir: t.TempDir(), Catalog: Postgres(t), Bucket: S3(t)}
}

// DataPath is the folder of the lake's files, with a final slash.
func (l Lake) DataPath() string {
	if l.Bucket.Name != "" {
		return l.Bucket.URL() + "data/"
	}
	return filepath.Join(l.Dir, "data") + "/"
}

// Gateway configures a gateway that serves the lake, with more flags.
func (l Lake) Gateway(args ...string) GatewayConfig {
	config := GatewayConfig{DataDir: l.Dir}
	if l.Catalog != "" {
		config.Args = append(config.Args, "--catalog", l.Catalog)
	}
	if l.Bucket.Name != "" {
		config.Args, config.Env = append(config.Args, "--data-path", l.DataPath()), l.Bucket.Env()
	}
	config.Args = append(config.Args, args...)
	return config
}
