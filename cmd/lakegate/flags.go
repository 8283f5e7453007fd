package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/lakegate/lakegate/engine"
	"github.com/lakegate/lakegate/lake"
)

type extensionFlags struct {
	ExtensionDir    string `placeholder:"DIR" help:"Where DuckDB's extensions are kept. The default is in the user's cache folder."`
	ExtensionSource string `default:"auto" enum:"auto,duckdb,wheels,none" help:"Where missing extensions come from: duckdb, wheels (by pip), auto (one, then the other) or none."`
}

func (f *extensionFlags) extensions() engine.Extensions {
	return engine.Extensions{Dir: f.ExtensionDir, Source: f.ExtensionSource}
}

type lakeFlags struct {
	DataDir      string   `default:"${data_dir}" help:"Holds the embedded lake, local copies, spill files and the generated TLS key."`
	Catalog      string   `placeholder:"URL" help:"A postgres:// URL, sqlite:PATH, or the path of a DuckDB file. The default is DATA_DIR/catalog.ducklake."`
	DataPath     string   `placeholder:"PATH" help:"A folder, s3://… or gs://…, with keys in the AWS_* variables. The default is what the catalog records, or DATA_DIR/data/."`
	ImportPath   []string `placeholder:"PATH" help:"A folder or bucket prefix that admins may read files from. Repeatable."`
	TenantColumn string   `default:"tenant_id" help:"The column name that scopes a table automatically."`
	MemoryLimit  *size    `placeholder:"SIZE" help:"Memory for queries, such as 2GB. The default is 60% of what the machine or cgroup has."`
	CacheSize    *size    `placeholder:"SIZE" help:"Disk space for local copies; 0 turns them off. The default is a quarter of what is free."`
	extensionFlags
}

// config makes the data directory, and fills in the budgets and the bucket's keys.
func (f *lakeFlags) config() (config lake.Config, err error) {
	if f.TenantColumn == "" {
		return config, errors.New("--tenant-column must name a column")
	}
	if err := os.MkdirAll(f.DataDir, 0o700); err != nil {
		return config, fmt.Errorf("cannot make the data directory (%w): choose another --data-dir", err)
	}
	config = lake.Config{
		DataDir: f.DataDir, Catalog: f.Catalog, DataPath: f.DataPath, ImportPaths: f.ImportPath,
		TenantColumn: f.TenantColumn, Bucket: bucketAccess(), Extensions: f.extensions(),
	}
	if config.MemoryLimit, err = memoryBudget(f.MemoryLimit); err != nil {
		return config, err
	}
	config.CacheSize, err = cacheBudget(f.CacheSize, f.DataDir)
	return config, err
}

// bucketAccess reads the variables with the precedence that AWS's own tools give them.
func bucketAccess() lake.BucketAccess {
	return lake.BucketAccess{
		KeyID:        os.Getenv("AWS_ACCESS_KEY_ID"),
		Secret:       os.Getenv("AWS_SECRET_ACCESS_KEY"),
		SessionToken: os.Getenv("AWS_SESSION_TOKEN"),
		Region:       cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		Endpoint:     cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")),
	}
}

// size is a number of bytes, written as 500MB or 2GiB.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 512MB or 2GiB", text)
	}
	*s = size(bytes)
	return nil
}
