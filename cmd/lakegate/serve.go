package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/lakegate/lakegate/internal/monitor"
	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/server"
)

// drainTime is how long open transactions get to end. It fits in the 30 seconds that Kubernetes allows.
const drainTime = 20 * time.Second

type gatewayFlags struct {
	Listen  string `default:"127.0.0.1:5433" help:"The address for the Postgres protocol."`
	HTTP    string `default:"127.0.0.1:5480" help:"The address for /healthz, /readyz and /metrics; empty turns it off."`
	TLSCert string `placeholder:"FILE" help:"A PEM certificate. The default is self-signed."`
	TLSKey  string `placeholder:"FILE" help:"The certificate's key."`
	lakeFlags
}

type serveCommand struct{ gatewayFlags }

func (c *serveCommand) Run(ctx context.Context, out *output) error {
	return c.serve(ctx, out, func(l *lake.Lake, _ net.Addr) (string, error) {
		_, err := ensureAdmin(ctx, l, out)
		return "", err
	})
}

// preparation readies an open lake for its first client, and returns what to print below the addresses.
type preparation func(l *lake.Lake, address net.Addr) (greeting string, err error)

// serve runs the gateway until ctx ends. It listens first, so that a taken port
// fails before any slow work, and a slow start is seen to be alive.
func (f *gatewayFlags) serve(ctx context.Context, out *output, prepare preparation) (err error) {
	listener, err := listen("--listen", f.Listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	status, banner := monitor.New(out.log), ""
	if f.HTTP != "" {
		web, err := listen("--http", f.HTTP)
		if err != nil {
			return err
		}
		defer status.Start(web)()
		banner = fmt.Sprintf("health and metrics are at http://%s\n", web.Addr())
	}

	l, gateway, err := f.open(ctx, out.log, status.Metrics())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	greeting, err := prepare(l, listener.Addr())
	if err != nil {
		return err
	}

	stopped := make(chan error, 1)
	go func() { stopped <- gateway.Serve(listener) }()
	status.SetReady(func(ctx context.Context) error {
		_, err := l.Catalog(ctx)
		return err
	})
	out.printf("%slakegate is listening on %s\n%s", banner, listener.Addr(), greeting)
	select {
	case err = <-stopped:
	case <-ctx.Done():
	}
	status.SetReady(nil)
	drain(gateway, out.log)
	return err
}

func listen(flag, address string) (net.Listener, error) {
	if address == "" { // which would mean every interface
		return nil, fmt.Errorf("%s needs an address such as 127.0.0.1:5433", flag)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with %s", err, flag)
	}
	return listener, nil
}

func (f *gatewayFlags) open(ctx context.Context, log *zap.Logger, metrics prometheus.Registerer) (*lake.Lake, *server.Server, error) {
	config, err := f.config()
	if err != nil {
		return nil, nil, err
	}
	tlsConfig, err := server.LoadTLS(f.TLSCert, f.TLSKey, f.DataDir)
	if err != nil {
		return nil, nil, err
	}
	config.Functions = funcs.GoFunctions()
	config.Log, config.Metrics = log, metrics
	l, err := lake.Open(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	log.Debug("opened the lake",
		zap.String("memory_limit", humanize.Bytes(uint64(config.MemoryLimit))),
		zap.String("cache_size", humanize.Bytes(uint64(config.CacheSize))))
	return l, server.New(server.Config{Lake: l, TLS: tlsConfig, Log: log, Metrics: metrics}), nil
}

func drain(gateway *server.Server, log *zap.Logger) {
	log.Info("stopping")
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	if gateway.Shutdown(ctx) != nil {
		log.Warn("interrupted the sessions that were still at work", zap.Duration("after", drainTime))
	}
}
