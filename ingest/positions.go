package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"go.uber.org/zap"

	"github.com/lakegate/lakegate/ingest/spec"
	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/session"
)

// extent is what Kafka holds of a partition. Messages before stable are committed or aborted.
type extent struct {
	topicID            string
	first, stable, end int64
}

// extents describes every partition of the pipeline's topics. missing names a topic that does not exist.
func (p *Pipeline) extents(ctx context.Context, admin *kadm.Client) (all map[lake.Stream]extent, missing string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	topics, err := admin.ListTopics(ctx, p.kafka.Topics...)
	if err != nil {
		return nil, "", fmt.Errorf("cannot ask Kafka at %v: %w", p.kafka.Brokers, err)
	}
	for name, topic := range topics {
		if errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
			missing = name
			delete(topics, name)
		} else if topic.Err != nil {
			return nil, "", fmt.Errorf("topic %s: %w", name, topic.Err)
		}
	}
	if len(topics) == 0 {
		return nil, missing, nil
	}
	var lists [3]kadm.ListedOffsets
	for i, list := range []func(context.Context, ...string) (kadm.ListedOffsets, error){admin.ListStartOffsets, admin.ListCommittedOffsets, admin.ListEndOffsets} {
		if lists[i], err = list(ctx, topics.Names()...); cmp.Or(err, lists[i].Error()) != nil {
			return nil, "", fmt.Errorf("cannot list Kafka's offsets: %w", cmp.Or(err, lists[i].Error()))
		}
	}
	all = map[lake.Stream]extent{}
	for name, topic := range topics {
		for partition := range topic.Partitions {
			first, hasFirst := lists[0].Lookup(name, partition)
			stable, hasStable := lists[1].Lookup(name, partition)
			end, hasEnd := lists[2].Lookup(name, partition)
			if !hasFirst || !hasStable || !hasEnd {
				return nil, "", fmt.Errorf("topic %s is being changed", name)
			}
			all[lake.Stream{Group: p.kafka.GroupID, Topic: name, Partition: partition}] = extent{topic.ID.String(), first.Offset, stable.Offset, end.Offset}
		}
	}
	return all, missing, nil
}

// settlePositions returns where the assigned partitions stand. It first commits a start for each partition of which the
// lake knows nothing, so that "latest" means one offset for good, and any later loss in Kafka is noticed.
func (p *Pipeline) settlePositions(ctx context.Context, admin *kadm.Client, assigned map[lake.Stream]bool) (map[lake.Stream]lake.Position, error) {
	// The lake is asked first, so that no other instance's progress can seem to be beyond Kafka's end.
	stored, err := p.lake.Positions(ctx)
	if err != nil {
		return nil, err
	}
	extents, _, err := p.extents(ctx, admin)
	if err != nil {
		return nil, err
	}
	var committed kadm.OffsetResponses
	positions, moves := map[lake.Stream]lake.Position{}, map[lake.Stream]lake.Position{}
	for stream, held := range extents {
		position := stored(stream)
		if !position.Known {
			if committed == nil {
				if committed, err = admin.FetchOffsets(ctx, stream.Group); err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
					return nil, fmt.Errorf("cannot read the group's offsets: %w", err)
				}
			}
			position = p.firstPosition(stream, held, committed, stored)
		}
		if assigned[stream] || !stored(stream).Known {
			if position, err = p.stillHeld(stream, position, held); err != nil {
				return nil, err
			}
		}
		if position != stored(stream) {
			moves[stream] = position
		}
		if assigned[stream] {
			positions[stream] = position
		}
	}
	if len(positions) < len(assigned) {
		return nil, errors.New("a topic has been deleted")
	}
	p.meter.assign(positions, extents)
	return positions, p.transact(ctx, func(d *session.Direct) error {
		for stream, position := range moves {
			d.Consume(stream, stored(stream), position)
		}
		return nil
	})
}

// firstPosition takes over from any other program that has consumed as the group.
func (p *Pipeline) firstPosition(stream lake.Stream, held extent, committed kadm.OffsetResponses, stored func(lake.Stream) lake.Position) lake.Position {
	position := lake.Position{Known: true, Next: held.first, TopicID: held.topicID}
	addedLater := stored(lake.Stream{Group: stream.Group, Topic: stream.Topic}).Known
	if theirs, found := committed.Lookup(stream.Topic, stream.Partition); found && theirs.Err == nil && theirs.At >= 0 && theirs.Metadata != mirrored {
		position.Next = theirs.At
	} else if p.kafka.AutoOffsetReset.Value == spec.Latest && !addedLater {
		position.Next = held.stable
	}
	return position
}

// stillHeld returns a position if Kafka can go on from it.
func (p *Pipeline) stillHeld(stream lake.Stream, position lake.Position, held extent) (lake.Position, error) {
	var loss string
	resumed := lake.Position{Known: true, Next: held.first, TopicID: held.topicID}
	switch {
	case position.TopicID != held.topicID:
		loss = "the topic has been deleted and made again"
	case position.Next < held.first:
		loss = fmt.Sprintf("Kafka no longer holds offsets %d to %d", position.Next, held.first-1)
	case position.Next > held.end:
		loss, resumed.Next = fmt.Sprintf("Kafka's log now ends at %d", held.end), held.end
	default:
		return position, nil
	}
	return resumed, p.lost(stream, position.Next, loss)
}

// lost stops the pipeline, unless the file accepts losses.
func (p *Pipeline) lost(stream lake.Stream, next int64, loss string) error {
	text := fmt.Sprintf("topic %s, partition %d is stored up to offset %d, but %s", stream.Topic, stream.Partition, next, loss)
	if p.kafka.OnLostOffsets.Value != spec.Resume {
		return haltf("%s; to accept the loss and go on, set on_lost_offsets: resume", text)
	}
	p.meter.fail(text)
	p.log.Warn("going on after a loss", zap.String("reason", text))
	return nil
}
