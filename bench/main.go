// Command bench measures the gateway and its baselines in one run, and checks their answers:
// plain DuckDB on the same lake, PostgreSQL with row security, and any other server.
package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Workloads  []string      `arg:"" optional:"" default:"tpch,stream,commits,bulk,listing" enum:"tpch,stream,commits,bulk,listing" help:"Any of ${enum}."`
	Scale      float64       `default:"1" help:"1 is TPC-H SF1 for each of two tenants, ten million rows to stream or load, and 2,000 tables to list."`
	Lake       string        `default:"embedded" enum:"embedded,postgres-s3" help:"One of ${enum}."`
	Runs       int           `default:"5" help:"Timed runs of a query, of which the median counts."`
	Duration   time.Duration `default:"10s" help:"How long the clients of the workload commits go on."`
	Postgres   bool          `default:"true" negatable:"" help:"Measure PostgreSQL with row security."`
	Peer       []string      `sep:"none" placeholder:"URL" help:"Another server to measure in tpch and stream. Its schemas lakegate_bench_* are replaced. Repeatable."`
	Keep       string        `type:"path" placeholder:"DIR" help:"Keep the data of tpch and stream here, and use what is there. Under root, other users must be able to reach it."`
	GatewayArg []string      `sep:"none" placeholder:"FLAG" help:"A flag for the gateway, as in --gateway-arg=--cache-size=0. Repeatable."`
}

// Validate is called by kong.
func (o *options) Validate() error {
	if o.Scale <= 0 || o.Runs < 1 || o.Duration <= 0 {
		return fmt.Errorf("--scale, --runs and --duration must be positive")
	}
	return nil
}

var workloads = map[string]func(*run){"tpch": measureTPCH, "stream": measureStream, "commits": measureCommits, "bulk": measureBulk, "listing": measureListing}

func main() {
	var o options
	kong.Parse(&o, kong.Name("bench"), kong.Description("Measures lakegate beside its baselines."))
	for _, name := range o.Workloads {
		fmt.Printf("\n%s at scale %g, %s lake, %d CPUs\n\n", name, o.Scale, o.Lake, runtime.NumCPU())
		ok := inScope(func(s *scope) {
			dir := filepath.Join(cmp.Or(o.Keep, s.TempDir()), fmt.Sprintf("%s-%g", name, o.Scale))
			s.check(os.MkdirAll(dir, 0o755)) // PostgreSQL may run as another user
			workloads[name](&run{scope: s, options: o, dir: dir})
		})
		if !ok {
			os.Exit(1)
		}
	}
}
