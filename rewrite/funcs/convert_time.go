package funcs

import (
	"time"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
)

func convertTime(v types.Value, to types.OID, _ *time.Location) (types.Value, error) {
	return nil, pgerr.Unsupported("a cast of %T to %s", v, to)
}
