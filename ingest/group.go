package ingest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"

	"github.com/lakegate/lakegate/lake"
)

var errReassigned = errors.New("the partitions have been reassigned")

// mirrored marks the offsets that lakegate commits to a group. They are never read back, as they may be another lake's.
const mirrored = "lakegate"

// group is the pipeline's membership of its consumer group. Its client fetches no messages.
type group struct {
	client *kgo.Client
	name   string
	log    *zap.Logger

	mu       sync.Mutex
	assigned map[lake.Stream]bool
	// interrupt ends the present term. refusal, once set, ends every one.
	interrupt context.CancelCauseFunc
	refusal   error
}

func (p *Pipeline) join() (*group, error) {
	g := &group{name: p.kafka.GroupID, log: p.log, assigned: map[lake.Stream]bool{}, interrupt: func(error) {}}
	timeout := p.kafka.SessionTimeout.Duration()
	var err error
	g.client, err = kgo.NewClient(append(slices.Clip(p.connection),
		kgo.ConsumerGroup(g.name), kgo.DisableAutoCommit(), kgo.SessionTimeout(timeout), kgo.HeartbeatInterval(timeout/10),
		kgo.MetadataMaxAge(30*time.Second), kgo.OnPartitionsAssigned(g.onChange(true)),
		kgo.OnPartitionsRevoked(g.onChange(false)), kgo.OnPartitionsLost(g.onChange(false)))...)
	if err != nil {
		return nil, err
	}
	g.client.PauseFetchTopics(p.kafka.Topics...)
	g.client.AddConsumeTopics(p.kafka.Topics...)
	go g.watch(p.trouble)
	return g, nil
}

// watch passes on the client's errors until it is closed.
func (g *group) watch(trouble func(error)) {
	for fetches := g.client.PollFetches(context.Background()); !fetches.IsClientClosed(); fetches = g.client.PollFetches(context.Background()) {
		fetches.EachError(func(_ string, _ int32, err error) {
			if lasting(err) == nil {
				trouble(fmt.Errorf("group %s: %w", g.name, err))
				return
			}
			g.mu.Lock()
			defer g.mu.Unlock()
			g.refusal = err
			g.interrupt(err)
		})
	}
}

func (g *group) onChange(gained bool) func(context.Context, *kgo.Client, map[string][]int32) {
	return func(_ context.Context, _ *kgo.Client, changed map[string][]int32) {
		g.mu.Lock()
		defer g.mu.Unlock()
		for topic, partitions := range changed {
			for _, partition := range partitions {
				if stream := (lake.Stream{Group: g.name, Topic: topic, Partition: partition}); gained {
					g.assigned[stream] = true
				} else {
					delete(g.assigned, stream)
				}
				g.interrupt(errReassigned)
			}
		}
	}
}

// term returns the partitions that are assigned, and a context that ends when they change.
func (g *group) term(ctx context.Context) (_ context.Context, _ context.CancelCauseFunc, assigned map[lake.Stream]bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if ctx, g.interrupt = context.WithCancelCause(ctx); g.refusal != nil {
		g.interrupt(g.refusal)
	}
	return ctx, g.interrupt, maps.Clone(g.assigned)
}

// mirror commits positions to the group, for those who watch its lag. Nothing depends on it.
func (g *group) mirror(ctx context.Context, positions map[lake.Stream]lake.Position) {
	offsets := map[string]map[int32]kgo.EpochOffset{}
	for stream, position := range positions {
		if offsets[stream.Topic] == nil {
			offsets[stream.Topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[stream.Topic][stream.Partition] = kgo.EpochOffset{Epoch: -1, Offset: position.Next}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	ctx = kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error {
		for _, topic := range request.Topics {
			for i := range topic.Partitions {
				topic.Partitions[i].Metadata = new(mirrored)
			}
		}
		return nil
	})
	g.client.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, _ *kmsg.OffsetCommitResponse, err error) {
		if err != nil {
			g.log.Debug("could not copy the offsets to the group", zap.Error(err))
		}
	})
}

func (g *group) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = g.client.LeaveGroupContext(ctx) // the broker notices anyway, when the session runs out
	g.client.Close()
}
