package lineage

import (
	"errors"
	"strings"

	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/rewrite/provenance"
)

// The codes of steps that cannot be traced, with the status that lineage_explain gives each.
const (
	codeUnsupported = pgerr.FeatureNotSupported
	codeExpired     = pgerr.SnapshotTooOld
	codeUntracked   = pgerr.ObjectNotInPrerequisiteState
)

var statuses = map[pgerr.Code]string{codeUnsupported: "unsupported", codeExpired: "expired", codeUntracked: "untracked"}

// refusal is an error of the package's own, which quotes no value.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

const depthHint = "A smaller depth stops before this step. lineage_tables and lineage_columns need only its statement."

func refuse(code pgerr.Code, format string, args ...any) {
	check(refusal{pgerr.New(code, format, args...).WithHint(depthHint)})
}

func unsupported(what string) { refuse(codeUnsupported, "lineage is unsupported through %s", what) }

// discreet replaces an error of a replay, unless it is about the reader's statement or the server.
func discreet(err error) error {
	var what provenance.Unsupported
	switch {
	case err == nil || errors.As(err, new(refusal)):
		return err
	case errors.As(err, &what):
		return try(func() { unsupported(string(what)) })
	}
	code := pgerr.From(err).Code
	for _, class := range []string{"08", "25", "53", "57", "58", "72"} {
		if strings.HasPrefix(string(code), class) {
			return err
		}
	}
	return refusal{&pgerr.Error{Code: codeUnsupported, Message: "lineage is unsupported through a step that fails when it is run again", Hint: depthHint, Cause: err}}
}

func invalid(format string, args ...any) {
	check(pgerr.New(pgerr.InvalidParameterValue, format, args...))
}
