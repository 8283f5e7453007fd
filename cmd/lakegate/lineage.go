package main

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"

	"go.uber.org/zap"

	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/lineage"
)

const lineageKeyVariable = "OPENLINEAGE_API_KEY"

// postLineage sends events to --lineage-url, if that is set, until stop is called.
func (f *gatewayFlags) postLineage(ctx context.Context, l *lake.Lake, log *zap.Logger) (stop func(), err error) {
	if f.LineageURL == "" {
		return func() {}, nil
	}
	if address, err := url.Parse(f.LineageURL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--lineage-url must be an http:// or https:// URL, such as http://marquez:5000/api/v1/lineage")
	}
	poster := &lineage.Poster{Lake: l, URL: f.LineageURL, Key: os.Getenv(lineageKeyVariable), Bookmark: filepath.Join(f.DataDir, "lineage-posted"), Log: log}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		poster.Run(ctx)
	}()
	return func() { cancel(); <-done }, nil
}
