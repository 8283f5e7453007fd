package copies

import (
	"context"
	"maps"
	"os"
	"slices"
	"time"
)

// Clear forgets what was wanted, retires every copy, those being built too, and returns once those that no statement is reading are off the disk.
func (c *Cache) Clear(ctx context.Context) error {
	var files []string
	c.mu.Lock()
	for _, d := range slices.Collect(maps.Values(c.demands)) {
		for d.pending = false; d.building; {
			c.started.Wait()
		}
	}
	maps.DeleteFunc(c.demands, func(_ key, d *demand) bool { return !d.building })
	for _, local := range c.copies {
		if c.retire(local); local.users == 0 {
			files = append(files, c.files(local)...)
		}
	}
	c.mu.Unlock()
	for len(files) > 0 {
		if _, err := os.Stat(files[0]); err != nil {
			files = files[1:]
			continue
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Millisecond):
		}
	}
	return nil
}
