package funcs

import (
	"context"

	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/tenant"
)

// Env is what a statement knows of its session. The statement's context carries it to Go functions.
type Env struct {
	Access         *tenant.Access
	Style          *types.Style
	Settings       Settings
	Database       string
	BackendPID     int32
	StatementStart types.Instant
	Snapshot       int64
}

// Settings backs current_setting and set_config. The engine's threads call it concurrently.
type Settings interface {
	Show(name string) (string, error)
	Set(name, value string, local bool) error
}

type envKey struct{}

// WithEnv attaches env to a statement's context.
func WithEnv(ctx context.Context, env *Env) context.Context {
	return context.WithValue(ctx, envKey{}, env)
}

// EnvOf returns what WithEnv attached.
func EnvOf(ctx context.Context) *Env {
	env, _ := ctx.Value(envKey{}).(*Env)
	return env
}
