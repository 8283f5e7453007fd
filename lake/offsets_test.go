package lake

import (
	"testing"

	"github.com/lakegate/lakegate/internal/pgerr"
)

func TestOneOfTwoConsumersStoresTheMessages(t *testing.T) {
	t.Parallel()
	f := existing(t, Config{}, "", "CREATE TABLE t (tenant_id text, a int)")
	stream, next := Stream{Group: "g", Topic: "t"}, Position{Known: true, Next: 1, TopicID: "id"}
	first, stale := f.begin(), f.begin()
	for _, txn := range []*Txn{first, stale} {
		f.must(insert(txn, "t", acme, "VALUES (NULL, 1)"))
		txn.Consume(stream, Position{}, next)
	}
	f.must(first.Commit(ctx))
	f.fails(stale.Commit(ctx), pgerr.SerializationFailure)

	f = f.reopen()
	f.reads("t", acme, "SELECT count(*) FROM @", "[[1]]")
	positions, err := f.Positions(ctx)
	f.must(err)
	f.equal(positions(stream), next)
	f.equal(positions(Stream{Group: "other", Topic: "t"}), Position{})
}
