package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/lake/meta"
)

type maintainCommand struct {
	DryRun bool `help:"Tell what would be done, and change nothing."`
	lakeFlags
}

// Run works in a folder of its own, so that it can run beside a gateway on a shared catalog.
func (c *maintainCommand) Run(ctx context.Context, out *output) (err error) {
	remove, err := c.useScratchDir()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	config, err := c.config()
	if err != nil {
		return err
	}
	config.Log, config.CacheSize, config.Existing, config.Upkeep.Manual = out.log, 0, true, true
	l, err := lake.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	finished, err := l.Maintain(ctx, lake.Run{DryRun: c.DryRun, Progress: func(line string) { out.printf("%s\n", line) }})
	if err != nil {
		return fmt.Errorf("maintenance stopped (%s); it is safe to run again", meta.Reason(err))
	}
	if !finished {
		out.printf("some snapshots or files are still in use by a gateway, and were left for the next run\n")
	}
	return nil
}
