// Prints every type error of the module in the current folder. Unlike `go vet`, it goes on into
// the packages that import a broken one.
package main

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

type module struct {
	name     string
	files    *token.FileSet
	standard types.Importer
	checked  map[string]*types.Package
}

func (m *module) Import(name string) (*types.Package, error) {
	if name != m.name && !strings.HasPrefix(name, m.name+"/") {
		if strings.Contains(strings.Split(name, "/")[0], ".") {
			return nil, fmt.Errorf("outside the module")
		}
		return m.standard.Import(name)
	}
	if done, seen := m.checked[name]; seen {
		return done, nil
	}
	folder := "." + strings.TrimPrefix(name, m.name)
	found, err := build.ImportDir(folder, 0)
	if err != nil {
		return nil, err
	}
	m.checked[name] = nil
	m.checked[name] = m.check(name, folder, append(found.GoFiles, found.TestGoFiles...))
	m.check(name+"_test", folder, found.XTestGoFiles)
	return m.checked[name], nil
}

func (m *module) check(name, folder string, names []string) *types.Package {
	var parsed []*ast.File
	for _, each := range names {
		if file, _ := parser.ParseFile(m.files, path.Join(folder, each), nil, 0); file != nil {
			parsed = append(parsed, file)
		}
	}
	config := types.Config{Importer: m, Error: func(err error) { fmt.Println(err) }}
	checked, _ := config.Check(name, m.files, parsed, nil)
	return checked
}

func main() {
	text, _ := os.ReadFile("go.mod")
	files := token.NewFileSet()
	build.Default.CgoEnabled = false
	standard := importer.ForCompiler(files, "source", nil)
	m := &module{strings.Fields(string(text))[1], files, standard, map[string]*types.Package{}}
	filepath.WalkDir(".", func(folder string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() && !strings.HasPrefix(folder, ".git") {
			m.Import(path.Join(m.name, folder))
		}
		return nil
	})
}
