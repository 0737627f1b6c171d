package console_test

import (
	"bytes"
	"cmp"
	"flag"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

var photograph = flag.Bool("photograph", false, "remake docs/console.png")

// TestPhotograph takes the README's picture: the top of the demo's home page, just after a drift.
func TestPhotograph(t *testing.T) {
	if !*photograph {
		t.Skip("it runs only with -photograph")
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	r := newDemoRig(t)
	r.HoldStill("light")
	r.Open("")
	r.See(".eddy-box.anchor", "momentum")
	r.Gone(".eddy-title .news", "moved")
	r.Click("button", "Drift now")
	r.See(".eddy-box.anchor.changed", "volatility")
	r.See(".eddy-box.anchor.changed .share", "0.") // the flood under the old anchor is over
	height, err := strconv.Atoi(r.Run(`await new Promise((resolve) => setTimeout(resolve, 2000)); // and so are its figures
		document.activeElement.blur(); scrollTo(0, 0);
		return Math.floor(document.querySelector(".eddy-stats").getBoundingClientRect().top) - 1`))
	must(err)

	path := filepath.Join(t.TempDir(), "page.png")
	r.Screenshot(path)
	data, err := os.ReadFile(path)
	must(err)
	page, err := png.Decode(bytes.NewReader(data))
	must(err)
	var small bytes.Buffer
	top := image.Rect(0, 0, page.Bounds().Dx(), height)
	must((&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, inFewColours(page, top)))
	must(os.WriteFile("../../../docs/console.png", small.Bytes(), 0o644))
}

// inFewColours copies a part of an image in its 256 commonest colours, which makes a much smaller file.
func inFewColours(from image.Image, part image.Rectangle) image.Image {
	counts := map[color.Color]int{}
	for y := part.Min.Y; y < part.Max.Y; y++ {
		for x := part.Min.X; x < part.Max.X; x++ {
			counts[from.At(x, y)]++
		}
	}
	colours := slices.SortedFunc(maps.Keys(counts), func(a, b color.Color) int { return cmp.Compare(counts[b], counts[a]) })
	to := image.NewPaletted(part, colours[:min(len(colours), 256)])
	draw.Draw(to, part, from, part.Min, draw.Src)
	return to
}
