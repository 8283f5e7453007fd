package lineage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"go.uber.org/zap"

	"github.com/lakegate/lakegate/catalog"
	"github.com/lakegate/lakegate/lake"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/tenant"
)

const (
	postInterval = time.Second
	longestWait  = time.Minute
	postTimeout  = 30 * time.Second
)

// client follows no redirect: most would turn the POST into a GET, whose success would lose the event.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Poster sends every event, as an admin sees it, at least once and in order. No commit waits for it.
type Poster struct {
	Lake *lake.Lake
	URL  string
	// Key, if set, is a bearer token.
	Key string
	// Bookmark is the file that has the last snapshot whose events were all sent.
	Bookmark string
	Log      *zap.Logger

	sent int64
}

// Run returns when ctx ends.
func (p *Poster) Run(ctx context.Context) {
	text, _ := os.ReadFile(p.Bookmark) // without one, all events are sent
	p.sent, _ = strconv.ParseInt(string(text), 10, 64)
	for wait := postInterval; ctx.Err() == nil; {
		if err := p.catchUp(ctx); err == nil {
			wait = postInterval
		} else if wait = min(2*wait, longestWait); ctx.Err() == nil {
			p.Log.Warn("could not post lineage events", zap.Error(err), zap.Duration("retry_in", wait))
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}

func (p *Poster) catchUp(ctx context.Context) error {
	events, upTo, err := p.unsent(ctx)
	if err != nil {
		return err
	}
	for i, e := range events {
		if err := p.post(ctx, e); err != nil {
			return err
		}
		if i == len(events)-1 || events[i+1].snapshot != e.snapshot {
			if p.sent, err = e.snapshot, os.WriteFile(p.Bookmark, []byte(fmt.Sprint(e.snapshot)), 0o600); err != nil {
				return err
			}
		}
	}
	p.sent = upTo
	return nil
}

func (p *Poster) unsent(ctx context.Context) (events []event, upTo int64, err error) {
	txn := p.Lake.Begin("", "")
	defer txn.Rollback()
	if err := txn.Advance(ctx); err != nil || txn.Snapshot() <= p.sent {
		return nil, p.sent, err
	}
	admin := &catalog.Role{OID: catalog.AdminRole, Superuser: true}
	t := Reader{Lake: p.Lake, Txn: txn, Env: &funcs.Env{Access: &tenant.Access{Catalog: txn.Catalog(), Role: admin, Login: admin}}}.newTracer(ctx)
	defer t.close()
	err = try(func() { events = t.eventsSince(p.sent) })
	return events, txn.Snapshot(), err
}

// post passes over an event that the server finds invalid, which would otherwise hold up all the later ones.
func (p *Poster) post(ctx context.Context, e event) error {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.URL, bytes.NewReader(e.json))
	if err != nil {
		return errors.New("the URL is not valid")
	}
	if request.Header.Set("Content-Type", "application/json"); p.Key != "" {
		request.Header.Set("Authorization", "Bearer "+p.Key)
	}
	response, err := client.Do(request)
	if withURL, has := errors.AsType[*url.Error](err); has { // which may hold a secret
		return withURL.Err
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	switch code := response.StatusCode; {
	case code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge || code == http.StatusUnprocessableEntity:
		p.Log.Warn("a lineage event was rejected, and will not be sent again", zap.Int64("snapshot", e.snapshot), zap.Int("status", code))
	case code >= http.StatusMultipleChoices:
		return fmt.Errorf("the server answered with status %d", code)
	}
	return nil
}
