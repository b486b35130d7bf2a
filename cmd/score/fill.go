package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
)

// fill copies the schemas of each change out of git, unless the folder has them already.
func fill(folder, clones string, changes []change) error {
	for _, c := range changes {
		for side, revision := range map[string]string{before: c.Commit + "^", after: c.Commit} {
			if _, err := os.Stat(c.schemaFile(folder, side)); err == nil {
				continue
			}
			clone := filepath.Join(clones, c.repository)
			if err := export(clone, revision, path.Ext(c.File), c.tree(folder, side)); err != nil {
				return fmt.Errorf("%s: %w; it needs a full clone of %s at %s", c.name(), err, c.repository, clone)
			}
		}
	}
	return nil
}

// export writes every file of a revision that has the extension, since a schema may import any of them.
func export(clone, revision, extension, tree string) error {
	var stderr bytes.Buffer
	git := exec.Command("git", "-C", clone, "archive", "--format=zip", "-0", revision, "--", "*"+extension)
	git.Stderr = &stderr
	archive, err := git.Output()
	if err != nil {
		return fmt.Errorf("git archive: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	// A link could lead out of the tree.
	files.File = slices.DeleteFunc(files.File, func(f *zip.File) bool { return f.Mode()&fs.ModeSymlink != 0 })
	// The tree gets its name last, so that an interrupted export is not taken for a whole one.
	partial := tree + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := os.CopyFS(partial, files); err != nil {
		return err
	}
	return os.Rename(partial, tree)
}
