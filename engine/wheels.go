package engine

import (
	"archive/zip"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// wheelPins has a pip requirement for each extension, with the hashes of its wheels for all platforms.
//
//go:embed wheels.txt
var wheelPins string

// fetchWheels downloads with pip, which knows the user's index, proxy and certificates, and checks the hashes.
func fetchWheels(ctx context.Context, scratch string, names []string) (string, error) {
	pip, err := findPip(ctx)
	if err != nil {
		return "", err
	}
	requirements := filepath.Join(scratch, "requirements.txt")
	if err := os.WriteFile(requirements, []byte(requirementsFor(names)), 0o644); err != nil {
		return "", err
	}
	args := slices.Concat(pip[1:], []string{"download", "--quiet", "--disable-pip-version-check", "--no-input",
		"--no-deps", "--only-binary=:all:", "--require-hashes", "--requirement", requirements, "--dest", scratch})
	if output, err := exec.CommandContext(ctx, pip[0], args...).CombinedOutput(); err != nil {
		_, complaint, _ := strings.Cut(string(output), "ERROR: ")
		return "", fmt.Errorf("pip download: %w: %s", err, complaint)
	}
	for _, name := range names {
		if err := unpack(scratch, name); err != nil {
			return "", err
		}
	}
	return scratch, nil
}

func findPip(ctx context.Context) ([]string, error) {
	for _, pip := range [][]string{{"pip3"}, {"pip"}, {"python3", "-m", "pip"}} {
		if exec.CommandContext(ctx, pip[0], slices.Concat(pip[1:], []string{"--version"})...).Run() == nil {
			return pip, nil
		}
	}
	return nil, errors.New("pip is not installed")
}

func requirementsFor(names []string) string {
	var chosen strings.Builder
	for pin := range strings.Lines(strings.ReplaceAll(wheelPins, "\\\n", "")) {
		if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(pin, wheelName(name)+"==") }) {
			chosen.WriteString(pin)
		}
	}
	return chosen.String()
}

func wheelName(extension string) string { return "duckdb_extension_" + extension }

// unpack copies an extension out of its wheel in the same folder.
func unpack(folder, name string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	found := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), wheelName(name)+"-") })
	if found < 0 {
		return fmt.Errorf("pip fetched no wheel for %s", name)
	}
	wheel, err := zip.OpenReader(filepath.Join(folder, entries[found].Name()))
	if err != nil {
		return err
	}
	defer func() { _ = wheel.Close() }()
	packed, err := wheel.Open(path.Join(wheelName(name), "extensions", duckdb.LibraryVersion(), name+extensionSuffix))
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(folder, name+extensionSuffix))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, packed)
	return errors.Join(err, file.Sync(), file.Close())
}
