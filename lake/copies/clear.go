package copies

import (
	"context"
	"os"
	"time"
)

// Clear retires every copy, and returns once those that no statement is reading are off the disk.
func (c *Cache) Clear(ctx context.Context) error {
	var files []string
	c.mu.Lock()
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
