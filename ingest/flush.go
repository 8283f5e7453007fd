package ingest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lakegate/lakegate/ingest/message"
	"github.com/lakegate/lakegate/lake"
)

// flush is the messages of one commit, which takes the partitions from one position to another.
type flush struct {
	messages []message.Message
	from, to map[lake.Stream]lake.Position
	bytes    int
	// began is when the first record came, or zero.
	began time.Time
	// last says that the limit of messages has been reached.
	last bool
	// bad counts the messages that could not be stored.
	bad int
}

func (f *flush) add(ctx context.Context, decoder *message.Decoder, group string, records []*kgo.Record) error {
	if len(records) > 0 && f.began.IsZero() {
		f.began = time.Now()
	}
	for i, r := range records {
		if i+1 == len(records) || records[i+1].Partition != r.Partition || records[i+1].Topic != r.Topic {
			stream := lake.Stream{Group: group, Topic: r.Topic, Partition: r.Partition}
			f.to[stream] = lake.Position{Known: true, Next: r.Offset + 1, TopicID: f.from[stream].TopicID}
		}
	}
	messages, err := decoder.Decode(ctx, slices.DeleteFunc(records, func(r *kgo.Record) bool { return r.Attrs.IsControl() }))
	for i := range messages {
		f.bytes += messages[i].Size()
	}
	if len(f.messages)+len(messages) > cap(f.messages) {
		f.messages = slices.Grow(f.messages, 2*len(f.messages)+len(messages))
	}
	f.messages = append(f.messages, messages...)
	return err
}

// origin names the offsets.
func (f *flush) origin() string {
	var ranges []string
	for stream, to := range f.to {
		if from := f.from[stream]; from != to {
			ranges = append(ranges, fmt.Sprintf("topic %s partition %d offsets %d to %d", stream.Topic, stream.Partition, from.Next, to.Next-1))
		}
	}
	slices.Sort(ranges)
	return "Kafka " + strings.Join(ranges, ", ")
}

// A flush is full at flushBytes, and more for each file that the last commit wrote: a file costs as much as a thousand rows.
const flushBytes, bytesPerFile, maxFlushBytes = 40 << 20, 128 << 10, 256 << 20

// pace spaces commits by what they cost.
type pace struct {
	interval  time.Duration
	batchSize int
	// These describe the last commit.
	cost, files atomic.Int64
}

// deadline lets the commit end within the interval, unless committing would then take more than half of the time.
func (p *pace) deadline(f *flush) time.Time {
	cost := time.Duration(p.cost.Load())
	return f.began.Add(max(p.interval-2*cost, 2*cost))
}

func (p *pace) isDue(f *flush) bool {
	return f.bytes >= maxFlushBytes ||
		f.bytes >= flushBytes+int(p.files.Load())*bytesPerFile && len(f.messages) >= p.batchSize ||
		!f.began.IsZero() && !time.Now().Before(p.deadline(f))
}
