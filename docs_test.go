package swarmpact_test

import (
	"errors"
	"fmt"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/conformance"
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(data)
}

// blocks returns a page's fenced blocks of one language.
func blocks(page, language string) []string {
	var found []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// program makes a snippet of functions into a whole program.
func program(snippet string) string {
	if strings.HasPrefix(snippet, "package ") {
		return snippet
	}
	head := "package main\n"
	for _, path := range []string{
		"context", "log", "net/http", "os/exec", "time",
		module + "/contract", module + "/protocol/agent", module + "/protocol/controller", module + "/swarmspec/engine",
		module + "/protocol/agent/host", module + "/protocol/controller/boltstore",
	} {
		if regexp.MustCompile(filepath.Base(path) + `\.[A-Z]`).MatchString(snippet) {
			head += fmt.Sprintf("import %q\n", path)
		}
	}
	return head + "func main() {}\n" + snippet
}

func TestReadmeSnippetsRun(t *testing.T) {
	readme := read(t, "README.md")
	snippets := blocks(readme, "go")
	require.Len(t, snippets, 3)
	for i, snippet := range snippets {
		formatted, err := format.Source([]byte(snippet))
		require.NoError(t, err)
		require.Equal(t, string(formatted), snippet)

		file := filepath.Join(t.TempDir(), "main.go")
		require.NoError(t, os.WriteFile(file, []byte(program(snippet)), 0o600))
		out, err := exec.Command("go", "run", file).Output()
		require.NoError(t, err, "snippet %d: %s", i, stderrOf(err))
		if i == 0 {
			require.Equal(t, blocks(readme, "text")[0], string(out))
		}
	}
}

func stderrOf(err error) []byte {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.Stderr
	}
	return nil
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	require.NoError(t, err)
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			require.NoError(t, err, page)
			if link[2] != "" {
				require.Contains(t, anchors(read(t, target)), link[2], "%s links to %s", page, target)
			}
		}
	}
}

func anchors(page string) []string {
	var found []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		found = append(found, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return found
}

func TestWirePageExampleIsRight(t *testing.T) {
	page := read(t, "docs/wire.md")
	k, err := conformance.FindKind("observation-v2")
	require.NoError(t, err)
	input, sum, err := k.Digest([]byte(blocks(page, "json")[0]))
	require.NoError(t, err)
	require.Equal(t, blocks(page, "text")[0], fmt.Sprintf("%s\n%s\n", input, sum))
}
