// Package sample publishes made-up click events, for trying a pipeline out.
package sample

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Events describes a run of events, numbered from First.
type Events struct {
	Topic        string
	Partitions   int32
	First, Count int64
	Tenants      int64
	// PerSecond is 0 for as fast as can be.
	PerSecond int64
}

var (
	places  = [][2]string{{"Lisbon", "Portugal"}, {"Osaka", "Japan"}, {"Nairobi", "Kenya"}, {"Quito", "Ecuador"}, {"Tromsø", "Norway"}}
	actions = []string{"page_view", "search", "add_to_cart"}
	epoch   = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Event returns the nth event as JSON. Its id is n.
func (e Events) Event(n int64) []byte {
	mixed := uint64(n) * 0x9e3779b97f4a7c15 >> 16
	place := places[mixed%uint64(len(places))]
	return fmt.Appendf(nil, `{"id":%d,"tenant_id":"t%d","ip":"10.%d.%d.%d","event":"%s","type":"track","userId":"user-%d","timestamp":"%s",`+
		`"properties":{"city":"%s","country":"%s","path":"/products/%d"}}`,
		n, n%max(e.Tenants, 1)+1, byte(mixed>>8), byte(mixed>>16), byte(mixed>>24), actions[n%int64(len(actions))], mixed%100_000,
		epoch.Add(time.Duration(n)*time.Millisecond).Format("2006-01-02T15:04:05.000Z"), place[0], place[1], mixed%5000)
}

// Publish creates the topic if need be, and returns once Kafka has every event.
func (e Events) Publish(ctx context.Context, connection ...kgo.Opt) error {
	client, err := kgo.NewClient(append(connection, kgo.DefaultProduceTopic(e.Topic), kgo.MetadataMinAge(100*time.Millisecond), kgo.RetryTimeout(10*time.Second))...)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).CreateTopic(ctx, cmp.Or(e.Partitions, 1), -1, nil, e.Topic); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("cannot create the topic %s: %w", e.Topic, err)
	}
	failure, start := kgo.AbortingFirstErrPromise(client), time.Now()
	for i := int64(0); i < e.Count && ctx.Err() == nil; i++ {
		if e.PerSecond > 0 && i%(e.PerSecond/100+1) == 0 {
			time.Sleep(time.Until(start.Add(time.Duration(float64(i) / float64(e.PerSecond) * float64(time.Second)))))
		}
		client.Produce(ctx, &kgo.Record{Value: e.Event(e.First + i)}, failure.Promise())
	}
	return cmp.Or(client.Flush(ctx), failure.Err(), ctx.Err())
}
