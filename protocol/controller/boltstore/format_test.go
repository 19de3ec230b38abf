package boltstore_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/swarmpact/swarmpact/protocol/controller"
	"github.com/swarmpact/swarmpact/protocol/controller/boltstore"
)

var flips = flag.Int("flips", 200, "how many single-bit flips TestDamagedFiles tries")

const currentFormat = 2

// frozenFile returns a file of a format as released, which must never be edited. It has pages of 4,096
// bytes: branch, leaf, overflow and free ones.
func frozenFile(t *testing.T, format int) []byte {
	data, err := os.ReadFile(fmt.Sprintf("testdata/format%d.db", format))
	require.NoError(t, err)
	return data
}

func frozenRecords() map[string]string {
	want := map[string]string{
		"cluster/prod head":  "81985529216486895 \x01any:bytes\x00\xff",
		"cluster/prod large": "9223372036854775807 " + strings.Repeat("large", 1000),
		"actions/prod empty": "1 ",
	}
	for i := range 60 {
		want[fmt.Sprintf("cluster/prod node/%02d", i)] = fmt.Sprintf("%d %0100d", i+1, i)
	}
	return want
}

func saved(t *testing.T, data []byte) string {
	path := newPath(t)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func editBolt(t *testing.T, path string, edit func(*bbolt.Tx) error) {
	db, err := bbolt.Open(path, 0o600, nil)
	require.NoError(t, err)
	require.NoError(t, db.Update(edit))
	require.NoError(t, db.Close())
}

func TestFrozenFormat(t *testing.T) {
	t.Parallel()
	old := saved(t, frozenFile(t, currentFormat))
	store := open(t, old)
	require.Equal(t, frozenRecords(), dump(t, store, "cluster/prod", "actions/prod"))

	fresh := newPath(t)
	rewritten := open(t, fresh)
	for _, partition := range []string{"cluster/prod", "actions/prod"} {
		records, err := store.List(t.Context(), partition)
		require.NoError(t, err)
		require.NoError(t, rewritten.Commit(t.Context(), partition, controller.Transaction{Puts: records}))
	}
	require.NoError(t, store.Close())
	require.NoError(t, rewritten.Close())
	converted := saved(t, frozenFile(t, 1))
	for range 2 {
		store := open(t, converted)
		require.Equal(t, frozenRecords(), dump(t, store, "cluster/prod", "actions/prod"))
		require.NoError(t, store.Close())
	}
	raw := func(path string) map[string]string {
		all := map[string]string{}
		editBolt(t, path, func(tx *bbolt.Tx) error {
			return tx.ForEach(func(name []byte, bucket *bbolt.Bucket) error {
				return bucket.ForEach(func(key, value []byte) error {
					if value == nil {
						value = append([]byte("in a bucket: "), bucket.Bucket(key).Get([]byte("value"))...)
					}
					all[string(name)+" "+string(key)] = string(value)
					return nil
				})
			})
		})
		return all
	}
	require.Equal(t, raw(old), raw(fresh), "the same records are still written as the same bytes")
	require.Equal(t, raw(old), raw(converted))
}

func TestUnreadableFilesAreRefusedAndKept(t *testing.T) {
	t.Parallel()
	edited := func(data []byte, edit func(*bbolt.Tx) error) string {
		path := saved(t, data)
		editBolt(t, path, edit)
		return path
	}
	frozen, head := frozenFile(t, currentFormat), []byte("cluster/prod\x00head")
	for path, want := range map[string]string{
		saved(t, []byte("{}\n")):                        "not a bbolt file",
		saved(t, bytes.Repeat([]byte("text\n"), 10000)): "not a bbolt file",
		saved(t, frozen[:4096]):                         "damaged",
		saved(t, frozen[:5000]):                         "damaged",
		saved(t, frozen[:4*4096]):                       "cut short",
		edited(nil, func(tx *bbolt.Tx) error {
			_, err := tx.CreateBucket([]byte("other"))
			return err
		}): "another program's",
		edited(frozen, func(tx *bbolt.Tx) error {
			return tx.Bucket([]byte("swarmpact")).Put([]byte("format"), []byte("3"))
		}): "format 3, from a later release",
		edited(frozen, func(tx *bbolt.Tx) error { return tx.Bucket([]byte("records")).Delete(head) }):                "missing",
		edited(frozen, func(tx *bbolt.Tx) error { return tx.Bucket([]byte("records")).Put(head, make([]byte, 20)) }): `head" fails its CRC`,
	} {
		before, err := os.ReadFile(path)
		require.NoError(t, err)
		for range 2 { // the first must release its lock
			_, err = boltstore.Open(path, boltstore.Config{})
			require.ErrorIs(t, err, controller.ErrStoredFormat, want)
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, path)
		}
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		require.True(t, bytes.Equal(before, after), want)
	}
}

// Damage either gets an error, or has hit bytes that do not matter.
func TestDamagedFiles(t *testing.T) {
	t.Parallel()
	const pageSize = 4096
	frozen, want, path, refused := frozenFile(t, currentFormat), frozenRecords(), newPath(t), 0
	try := func(what string, data []byte) {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		store, err := boltstore.Open(path, boltstore.Config{})
		if err != nil {
			require.ErrorIs(t, err, controller.ErrStoredFormat, what)
			refused++
			return
		}
		require.Equal(t, want, dump(t, store, "cluster/prod", "actions/prod"), what)
		require.NoError(t, store.Commit(t.Context(), "actions/new", put("a", 1, strings.Repeat("a", 3*pageSize))), what)
		require.NoError(t, store.Close(), what)
		store = open(t, path)
		require.Equal(t, want, dump(t, store, "cluster/prod", "actions/prod"), what)
		require.NoError(t, store.Close(), what)
	}

	pages := len(frozen) / pageSize
	for page := range pages {
		for _, fill := range []byte{0x00, 0xff} {
			data := bytes.Clone(frozen)
			copy(data[page*pageSize:], bytes.Repeat([]byte{fill}, pageSize))
			try(fmt.Sprint("page ", page, " filled with ", fill), data)
		}
		try(fmt.Sprint("cut within page ", page), frozen[:page*pageSize+100])
		for _, offset := range []int{24, 40} { // where a branch page names its first two children
			data := bytes.Clone(frozen)
			data[page*pageSize+offset] = byte(page)
			try(fmt.Sprint("page ", page, " as its own child"), data)
		}
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range *flips {
		data, at, bit := bytes.Clone(frozen), random.IntN(pages)*pageSize+random.IntN(16<<random.IntN(9)), random.IntN(8)
		data[at] ^= 1 << bit
		try(fmt.Sprint("bit ", bit, " of byte ", at), data)
	}
	require.Greater(t, refused, *flips/4)
}

func TestDamageWhileOpen(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not let a mapped file shrink")
	}
	t.Parallel()
	for _, size := range []int64{0, 2 * 4096} {
		path := saved(t, frozenFile(t, currentFormat))
		store := open(t, path)
		require.NoError(t, os.Truncate(path, size))
		for range 2 {
			require.ErrorIs(t, store.Commit(t.Context(), "x", put("a", 1, "")), controller.ErrStoredFormat)
		}
		require.Empty(t, dump(t, store, "x"))
		require.ErrorIs(t, store.Close(), controller.ErrStoredFormat)
	}
}
