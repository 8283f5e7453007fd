package session

import (
	"context"
	"strconv"
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/plan"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/rewrite/funcs"
	"github.com/lakegate/lakegate/tenant"
)

const (
	asOfSetting    = "lakegate.as_of"
	messageSetting = "lakegate.commit_message"
)

// maxMessage bounds what each commit adds to the lake's catalog, in bytes.
const maxMessage = 1024

func commitMessage(name, text string) (value, error) {
	if len(text) > maxMessage {
		return value{}, pgerr.New(pgerr.InvalidParameterValue, `parameter "%s" can be at most %d bytes long`, name, maxMessage)
	}
	return value{text: text}, nil
}

// pointInHistory checks the form of a value of lakegate.as_of.
func pointInHistory(name, text string) (value, error) {
	if _, err := readPoint(text, &types.Style{Zone: time.UTC}); err != nil && text != "" {
		return value{}, errInvalidValue(name, text).WithHint("Give the id of a snapshot, or a time.")
	}
	return value{text: text}, nil
}

// readPoint returns a snapshot's id, or a time.
func readPoint(text string, style *types.Style) (types.Value, error) {
	if id, err := strconv.ParseInt(text, 10, 64); err == nil {
		return id, nil
	}
	return types.Parse(types.Of(types.TimestampTZ), text, style)
}

// pinPoint checks that the lake has the point that SET gives, and spells it so that no later setting or time moves it.
// It takes no snapshot for the session's transaction.
func (s *Session) pinPoint(ctx context.Context, text string) (string, error) {
	style := s.settings.now().style()
	style.Now = s.txn.start
	point, err := readPoint(text, style)
	if err != nil {
		return text, nil // for the setting to take or refuse
	}
	txn := s.config.Lake.Begin(s.config.Role.Name, "")
	defer txn.Rollback()
	if err := txn.Advance(ctx); err != nil {
		return "", err
	}
	snapshot, err := plan.SnapshotOf(ctx, txn, point)
	if err == nil {
		_, err = txn.CatalogAt(ctx, snapshot)
	}
	if _, isTime := point.(types.Instant); isTime {
		text = string(types.AppendText(nil, types.Of(types.TimestampTZ), point, style.WithFormats(types.Formats{})))
	}
	return text, err
}

func (s *Session) inThePast() bool { return s.settings.now().text(asOfSetting) != "" }

// pastView is the view of a session that has set lakegate.as_of.
func (s *Session) pastView(ctx context.Context, today *tenant.Access) (*funcs.Env, error) {
	point, err := readPoint(s.settings.now().text(asOfSetting), s.newView(today).Style)
	if err != nil {
		return nil, err
	}
	snapshot, err := plan.SnapshotOf(ctx, s.txn.lake, point)
	if err != nil {
		return nil, err
	}
	then, err := s.txn.lake.CatalogAt(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	view := s.newView(today.Past(then))
	view.Snapshot, view.AsOf, view.Size = snapshot, true, s.txn.lake.PastSizes(snapshot)
	return view, nil
}
