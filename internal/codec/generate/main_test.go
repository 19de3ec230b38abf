package main

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmpact/swarmpact/contract"
	"github.com/swarmpact/swarmpact/internal/document"
)

func TestGeneratedCodeIsCurrent(t *testing.T) {
	files, err := generate(document.All)
	require.NoError(t, err)
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join("..", "..", "..", name))
		require.NoError(t, err)
		require.True(t, string(want) == string(got), "%s is out of date: run go generate ./internal/codec", name)
	}
}

func TestWhatCannotBeGeneratedIsRefused(t *testing.T) {
	type withMap struct {
		Labels map[string]string `json:"labels" validate:"dive,max=65536"`
	}
	type optionalValue struct {
		N int64 `json:"n,omitempty" validate:"min=0,max=9"`
	}
	type openWithTarget struct {
		Target contract.Target `json:"target"`
	}
	for typ, want := range map[reflect.Type]string{
		reflect.TypeFor[withMap]():        "withMap.Labels: the generator does not support maps",
		reflect.TypeFor[optionalValue]():  "that is not a pointer",
		reflect.TypeFor[openWithTarget](): "Target is part of both an open and a closed kind",
	} {
		_, err := generate([]*document.Kind{document.Of[contract.TargetSet](), {Type: typ, Open: true}})
		require.ErrorContains(t, err, want)
	}
}
