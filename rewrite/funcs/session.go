package funcs

import (
	"context"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/lakegate/lakegate/internal/ducksql"
	"github.com/lakegate/lakegate/internal/pgerr"
	"github.com/lakegate/lakegate/internal/types"
	"github.com/lakegate/lakegate/tenant"
)

// The version of PostgreSQL that lakegate answers as: the settings server_version and server_version_num.
const (
	ServerVersion    = "17.10"
	ServerVersionNum = 170010
)

var processStart = types.InstantOf(time.Now())

var sessionValues = map[string]func(*Env) types.Value{
	"pg_postmaster_start_time": func(*Env) types.Value { return processStart },
	"current_user":             func(e *Env) types.Value { return e.Access.Role.Name },
	"getpgusername":            func(e *Env) types.Value { return e.Access.Role.Name },
	"session_user":             func(e *Env) types.Value { return e.Access.Login.Name },
	"current_database":         func(e *Env) types.Value { return e.Database },
	"pg_backend_pid":           func(e *Env) types.Value { return int64(e.BackendPID) },
	"lake_current_snapshot":    func(e *Env) types.Value { return e.Snapshot },
	"current_schema": func(e *Env) types.Value {
		if path := pathNames(e.Access); len(path) > 0 {
			return path[0]
		}
		return nil
	},
	"version": func(*Env) types.Value {
		return "PostgreSQL " + ServerVersion + " on " + runtime.GOARCH + "-" + runtime.GOOS +
			", compiled by " + runtime.Version() + " (lakegate), " + strconv.Itoa(strconv.IntSize) + "-bit"
	},
}

func init() {
	renderers["session_value"] = renderer{render: func(m *Match, call *Call) (string, error) {
		return ducksql.Literal(sessionValues[m.Func.Name](call.Env), call.Result), nil
	}}
	Register("current_schemas", Fn1(currentSchemas))
	// A set_config in the same statement may change the setting.
	setting := Fn2(currentSetting)
	setting.Volatile = true
	Register("current_setting", setting)
	Register("set_config", Impl{Row: setConfig, SeesNulls: true})
	Register("sleep", Fn1(sleep))
}

// pathNames lists the schemas of the search path that exist, the system's included.
func pathNames(access *tenant.Access) []types.Value {
	names, usable := []types.Value{}, access.Path()
	for _, name := range access.SearchPath {
		if name == "$user" {
			name = access.Role.Name
		}
		if schema := access.FindSchema(name); slices.Contains(usable, schema) {
			name = schema.Name
		} else if name != "pg_catalog" && name != "information_schema" {
			continue
		}
		if !slices.Contains(names, types.Value(name)) {
			names = append(names, name)
		}
	}
	return names
}

func currentSchemas(s *Site, implicit bool) ([]types.Value, error) {
	names := pathNames(s.Env.Access)
	if implicit && !slices.Contains(names, "pg_catalog") {
		names = append([]types.Value{"pg_catalog"}, names...)
	}
	return names, nil
}

func currentSetting(s *Site, name string, missingOK bool) (types.Value, error) {
	value, err := s.Env.Settings.Show(name)
	if missingOK && pgerr.Is(err, pgerr.UndefinedObject) {
		return nil, nil
	}
	return value, err
}

func setConfig(s *Site, args []types.Value) (types.Value, error) {
	name, named := args[0].(string)
	value, valued := args[1].(string)
	local, _ := args[2].(bool)
	switch {
	case !named:
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "SET requires parameter name")
	case !valued:
		return nil, pgerr.Unsupported("set_config with a NULL value").WithHint("Use RESET.")
	}
	if err := s.Env.Settings.Set(name, value, local); err != nil {
		return nil, err
	}
	return s.Env.Settings.Show(name)
}

func sleep(s *Site, seconds float64) (string, error) {
	const century = 100 * 365 * 24 * 3600
	if seconds > 0 {
		select {
		case <-time.After(time.Duration(min(seconds, century) * float64(time.Second))):
		case <-s.Context.Done():
		}
	}
	return "", context.Cause(s.Context)
}
