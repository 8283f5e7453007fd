package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"
)

// BeforeResolve is kong's hook between reading the arguments and filling in the flags that they left out.
func (*commandLine) BeforeResolve(command *kong.Context) error {
	flags := command.Flags()
	config := flags[slices.IndexFunc(flags, func(flag *kong.Flag) bool { return flag.Name == "config" })]
	path, _ := command.FlagValue(config).(string)
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read --config: %w", err)
	}
	file := &configFile{path: path}
	if err := yaml.Unmarshal(text, &file.values); err != nil {
		return fmt.Errorf("%s must be YAML with one `flag: value` to a line: %s", path, strings.Join(strings.Fields(err.Error()), " "))
	}
	command.AddResolver(file)
	return file.Validate(command.Model)
}

// configFile is a kong.Resolver.
type configFile struct {
	path   string
	values map[string]yaml.Node
}

// Validate accepts the flags of every command, so that one file serves them all.
func (f *configFile) Validate(app *kong.Application) error {
	unknown := maps.Clone(f.values)
	err := kong.Visit(app.Node, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && flag.Name != "help" && flag.Name != "config" {
			delete(unknown, flag.Name)
		}
		return next(nil)
	})
	if keys := slices.Sorted(maps.Keys(unknown)); len(keys) > 0 {
		return fmt.Errorf("%s has the unknown key %q: keys are the names of flags, such as data-dir", f.path, keys[0])
	}
	return err
}

// Resolve gives a flag's value as it is written, unless a variable sets it.
func (f *configFile) Resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	node, found := f.values[flag.Name]
	if !found || slices.ContainsFunc(flag.Envs, isSet) {
		return nil, nil
	}
	var named map[string]any
	if flag.IsMap() && node.Decode(&named) != nil {
		return nil, fmt.Errorf("line %d of %s must be followed by one `name: URL` to a line", node.Line, f.path)
	} else if flag.IsMap() {
		for name, value := range named {
			named[name] = fmt.Sprint(value)
		}
		return named, nil
	}
	var one string
	if node.Decode(&one) == nil {
		return one, nil
	}
	var several []string
	if flag.IsSlice() && node.Decode(&several) == nil {
		return kong.JoinEscaped(several, flag.Tag.Sep), nil
	}
	return nil, fmt.Errorf("line %d of %s must give it a plain value", node.Line, f.path)
}

func isSet(variable string) bool {
	_, set := os.LookupEnv(variable)
	return set
}
