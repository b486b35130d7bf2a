// Package toolcache keeps what the end-to-end tests and the benchmark download in the user's cache folder, between runs.
package toolcache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Ensure returns the folder that install made from this recipe, and calls install if there is none yet.
// The folder is moved into place when complete, so an install that is interrupted or raced does no harm.
func Ensure(name string, recipe []byte, install func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	root = filepath.Join(root, "migrate")
	sum := sha256.Sum256(recipe)
	dir := filepath.Join(root, fmt.Sprintf("%s-%x", name, sum[:6]))
	if exists(dir) {
		return dir, nil
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(root, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(partial)
	if err := install(partial); err != nil {
		return "", fmt.Errorf("installing %s: %w", name, err)
	}
	if err := os.Rename(partial, dir); err != nil && !exists(dir) {
		return "", err
	}
	return dir, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Run runs a program to its end. If it fails, the error holds its output.
func Run(ctx context.Context, program string, args ...string) error {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s is needed, and is not on the PATH", program)
	case err != nil:
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// Jars returns a class path with the dependencies that a Maven file lists, and fetches them on first use.
func Jars(ctx context.Context, name string, pom []byte) (string, error) {
	dir, err := Ensure(name, pom, func(dir string) error {
		file := filepath.Join(dir, "pom.xml")
		if err := os.WriteFile(file, pom, 0o644); err != nil {
			return err
		}
		return Run(ctx, "mvn", "--batch-mode", "--quiet", "--file", file, "dependency:copy-dependencies", "-DoutputDirectory="+filepath.Join(dir, "jars"))
	})
	return filepath.Join(dir, "jars", "*"), err
}

// Tail returns the end of a program's log, for an error message. It is empty if the log cannot be read.
func Tail(path string) []byte {
	const most = 4096
	log, _ := os.ReadFile(path)
	return log[max(len(log)-most, 0):]
}
