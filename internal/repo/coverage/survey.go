// Package coverage finds the HelmRelease and Kustomization files of a repository, to tell which of them no cluster reached.
package coverage

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

const (
	// maxEntries is how many files and folders one survey lists.
	maxEntries = 1_000_000
	// maxRead is how much of a file is searched.
	maxRead = 4 << 20
)

// ErrTooMany comes with the files that were found up to the limit.
var ErrTooMany = fmt.Errorf("the search for HelmRelease files ended at the limit of %d files and folders", maxEntries)

// Survey returns the YAML files below some absolute folders that hold a HelmRelease
// or a patch for one, and those not reached that hold a Flux Kustomization. Both are sorted. It follows no link, and enters no hidden folder.
func Survey(ctx context.Context, dirs []string, excluded func(name string) bool, reached map[string]bool) (releases, kustomizations []string, err error) {
	var files []string
	entries := 0
	for _, dir := range dirs {
		// Whoever names an excluded folder wants it read.
		named := excluded(dir)
		// A folder that cannot be listed fails the build that needs it.
		err = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, unlisted error) error {
			switch entries++; {
			case entries > maxEntries:
				return ErrTooMany
			case unlisted != nil || name == dir:
			case entry.IsDir():
				if entry.Name()[0] == '.' || entry.Name() == "node_modules" || !named && excluded(name) {
					return fs.SkipDir
				}
			case entry.Type().IsRegular() && yamlfile.IsYAML(strings.ToLower(name)) && (named || !excluded(name)):
				files = append(files, name)
			}
			return ctx.Err()
		})
		if err != nil {
			break
		}
	}
	slices.Sort(files)
	files = slices.Compact(files)
	isRelease, isKustomization := make([]bool, len(files)), make([]bool, len(files))
	parallel.Each(len(files), func(i int) {
		if name := files[i]; ctx.Err() == nil {
			confine.Peek(name, maxRead, func(text []byte) {
				isRelease[i], isKustomization[i] = holdsRelease(name, text), !reached[name] && holdsKustomization(name, text)
			})
		}
	})
	for i, name := range files {
		if isRelease[i] {
			releases = append(releases, name)
		}
		if isKustomization[i] {
			kustomizations = append(kustomizations, name)
		}
	}
	return releases, kustomizations, cmp.Or(ctx.Err(), err)
}

var (
	// kindLine spares nearly every release the parser, and finds one in a template that does not parse.
	kindLine   = regexp.MustCompile(`^kind: +["']?HelmRelease["']?\s*(#|$)`)
	versionKey = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?helm\.toolkit\.fluxcd\.io/`)
	// These two find a Flux Kustomization in a file that does not parse.
	kustomizationLine    = regexp.MustCompile(`(?m)^kind: +["']?Kustomization\b`)
	kustomizeVersionLine = regexp.MustCompile(`(?m)^apiVersion: +["']?kustomize\.toolkit\.fluxcd\.io/`)
)

// mayMention spares most files the decoding, which copies the text. Only UTF-16 hides a word.
func mayMention(text []byte, word string) bool {
	return bytes.Contains(text, []byte(word)) || bytes.IndexByte(text, 0) >= 0
}

func holdsKustomization(name string, text []byte) bool {
	// The group of another of Flux's kinds is a common slip.
	const group = ".toolkit.fluxcd.io/v"
	if !mayMention(text, group) || !mayMention(text, "Kustomization") {
		return false
	}
	docs, problems := yamlfile.Read(name, text, yamlfile.Options{})
	if text = yamlfile.Text(text); len(problems) > 0 && kustomizationLine.Match(text) && kustomizeVersionLine.Match(text) {
		return true
	}
	return slices.ContainsFunc(docs, func(d *yamlfile.Document) bool {
		return d.Kind == "Kustomization" && strings.Contains(d.APIVersion, group)
	})
}

func holdsRelease(name string, text []byte) bool {
	if !mayMention(text, "helm.toolkit.fluxcd.io/") {
		return false
	}
	if text = yamlfile.Text(text); !versionKey.Match(text) {
		return false
	}
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte("kind:")) && kindLine.Match(line) {
			return true
		}
	}
	// The word may be that of a health check or an inline patch, or stand in a List.
	docs, _ := yamlfile.Read(name, text, yamlfile.Options{})
	return slices.ContainsFunc(docs, func(d *yamlfile.Document) bool { return d.Kind == "HelmRelease" })
}
