package reports

import (
	"os"
	"path/filepath"
	"regexp"
)

// reportName matches the names of the files that a folder's runs are read from. It leaves out hidden files,
// such as locks and the "._" files that macOS puts into archives.
var reportName = regexp.MustCompile(`^([^.].*)\.(nsys-rep|sqlite|json)(\.gz)?$`)

// InFolder returns the reports in a folder, in order of name. It goes by the names alone.
func InFolder(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.IsDir() && reportName.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}
