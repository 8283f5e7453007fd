package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

var importFormats = []string{"csv", "text", "binary"}

// measureImport copies files into a table with no key, so that PostgreSQL has no index to keep.
func measureImport(r *run) {
	count, dir := int64(6_000_000*r.Scale), r.TempDir()
	var tables []keyedTable
	for _, format := range importFormats {
		tables = append(tables, keyedTable{name: "from_" + format, columns: eventColumns})
	}
	ours := map[string]time.Duration{}
	r.eachServer(tables, nil, func(r *run, s server) {
		loader := r.loader(s)
		for _, format := range importFormats {
			file, table := filepath.Join(dir, format), "from_"+format
			if s.gateway != nil {
				loader.copyTo(file, fmt.Sprintf("COPY (SELECT %s FROM generate_series(1, %d) AS g (n)) TO STDOUT (FORMAT %s)", eventValues, count, format))
			}
			r.Logf("copying %s into %s", format, s.name)
			took := r.medianTime(func() {
				loader.copyFrom(file, fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT %s)", table, eventNames, format))
			})
			r.expect(s.name, loader, "SELECT sum(id) FROM "+table+" WHERE label = 'event ' || id AND amount = id % 99991 * 0.01", int64(r.Runs)*count*(count+1)/2)
			if s.gateway != nil {
				ours[format] = took
			} else {
				r.scoreTime("COPY in, "+format, ours[format], s.name, took, 2)
			}
		}
	})
	for _, format := range importFormats {
		fmt.Printf("The gateway takes %d rows of %s in %s ms.\n", count, format, milliseconds(ours[format]))
	}
}

// loader logs in to copy the tenant's rows in. PostgreSQL's row security rules that out, so there it is the superuser.
func (r *run) loader(s server) wireClient {
	if s.gateway != nil {
		return r.connect(r.loginAs(s.admin, tpch.Tenant))
	}
	admin := r.connect(s.admin)
	admin.exec("SET app.tenant = '%s'", tpch.Tenant)
	return admin
}

func (c wireClient) copyTo(path, sql string) {
	file, err := os.Create(path)
	c.check(err)
	buffered := bufio.NewWriter(file)
	_, err = c.conn.CopyTo(context.Background(), buffered, sql)
	c.check(errors.Join(err, buffered.Flush(), file.Close()))
}
