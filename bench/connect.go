package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakegate/lakegate/internal/testenv/tpch"
)

// measureConnect logs in with SCRAM and without TLS, asks for SELECT 1, and leaves.
func measureConnect(r *run) {
	var ours time.Duration
	r.eachServer(nil, nil, func(r *run, s server) {
		address, err := url.Parse(r.loginAs(s.admin, tpch.Tenant))
		r.check(err)
		address.RawQuery = "sslmode=disable&require_auth=scram-sha-256"
		config, err := pgconn.ParseConfig(address.String())
		r.check(err)
		took := r.latencyOf(func() error {
			conn, err := pgconn.ConnectConfig(context.Background(), config)
			if err != nil {
				return err
			}
			return errors.Join(expectValue("1")(wireClient{conn: conn}.Query("SELECT 1")), conn.Close(context.Background()))
		})
		if fmt.Printf("%s takes %s ms.\n", s.name, milliseconds(took)); s.gateway != nil {
			ours = took
		} else {
			r.scoreTime("Connect and SELECT 1", ours, s.name, took, 1)
		}
	})
}
