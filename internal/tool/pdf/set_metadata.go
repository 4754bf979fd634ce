package pdf

import (
	"bytes"
	"context"
	"slices"

	"github.com/beevik/etree"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"

	"github.com/bureauhq/bureau/fault"
	"github.com/bureauhq/bureau/internal/op"
	"github.com/bureauhq/bureau/internal/tool"
)

type setMetadataInput struct {
	PDFs
	Title    string   `json:"title" is:"max=2000" doc:"The title, which viewers show in place of the file's name."`
	Author   string   `json:"author" is:"max=2000" doc:"Who wrote it."`
	Subject  string   `json:"subject" is:"max=2000" doc:"What it is about."`
	Keywords string   `json:"keywords" is:"max=2000" doc:"Words to find it by, with commas between them."`
	Creator  string   `json:"creator" is:"max=2000" doc:"The program that it was written in."`
	Producer string   `json:"producer" is:"max=2000" doc:"The program that made the PDF."`
	Remove   []string `json:"remove" is:"max=8,enum=all|title|author|subject|keywords|creator|producer|dates" doc:"What to remove before the rest is set. all includes XMP and entries of any other name."`
}

// A property is one fact about a document, which a PDF holds twice: in its Info, and in XMP.
type property struct {
	param, value, key string
	// element is its name in XMP, and list the kind of list that holds the value there, if any.
	element, list string
}

var xmpSpaces = map[string]string{
	"dc": "http://purl.org/dc/elements/1.1/", "pdf": "http://ns.adobe.com/pdf/1.3/", "xmp": "http://ns.adobe.com/xap/1.0/",
}

func (in setMetadataInput) properties() []property {
	return []property{
		{"title", in.Title, "Title", "dc:title", "Alt"},
		{"author", in.Author, "Author", "dc:creator", "Seq"},
		{"subject", in.Subject, "Subject", "dc:description", "Alt"},
		{"keywords", in.Keywords, "Keywords", "pdf:Keywords", ""},
		{"creator", in.Creator, "Creator", "xmp:CreatorTool", ""},
		{"producer", in.Producer, "Producer", "pdf:Producer", ""},
		{"dates", "", "CreationDate", "xmp:CreateDate", ""},
		{"dates", "", "ModDate", "xmp:ModifyDate", ""},
	}
}

func setMetadataTool() *op.Operation {
	return op.Tool(op.Spec{
		ID:          "pdf.set_metadata",
		Summary:     "Set or remove the title, author and other metadata of PDFs.",
		Description: "What is not named stays. The copy of each in XMP changes too, and earlier revisions of the file are dropped.",
		Example:     `{"input": ["report.pdf"], "title": "Annual report", "remove": ["author"]}`,
	}, func(ctx context.Context, r *tool.Run, in setMetadataInput) (tool.Infos[Written], error) {
		return each(ctx, r, in.Input, in.set)
	})
}

func (in setMetadataInput) Validate() error {
	if len(in.Remove) == 0 && !slices.ContainsFunc(in.properties(), func(p property) bool { return p.value != "" }) {
		return fault.InvalidParam("title", "or another value is required unless 'remove' is given")
	}
	return nil
}

func (in setMetadataInput) set(ctx context.Context, r *tool.Run, d *document) (Written, error) {
	xmp := etree.NewDocument()
	packet, _ := d.decoded(d.catalog["Metadata"])
	everything := slices.Contains(in.Remove, "all")
	if err := xmp.ReadFromBytes(packet); everything || err != nil || xmp.FindElement("//RDF") == nil {
		if bytes.Contains(packet, []byte("pdfaid:part")) {
			r.Warnf("Without its XMP, '%s' is no longer PDF/A.", d.Name)
		} else if d.catalog["Metadata"] != nil && !everything {
			r.Warnf("The XMP metadata of '%s' cannot be read, and is not kept.", d.Name)
		}
		xmp = nil
		delete(d.catalog, "Metadata")
	}
	if everything {
		for _, holder := range append(slices.Clone(d.pages), page{Dict: d.catalog}) {
			delete(holder.Dict, "Metadata")
			delete(holder.Dict, "PieceInfo")
		}
	}
	if everything || d.info() == nil {
		d.pdf.Info = new(d.add(types.Dict{}))
	}
	for _, p := range in.properties() {
		if p.value == "" && !slices.Contains(in.Remove, p.param) {
			continue
		}
		if delete(d.info(), p.key); p.value != "" {
			d.info()[p.key] = textObject(p.value)
		}
		if xmp != nil {
			p.setIn(xmp.FindElement("//RDF"))
		}
	}
	if xmp != nil {
		packet, err := xmp.WriteToBytes()
		if err != nil {
			return Written{}, err
		}
		d.catalog["Metadata"] = d.add(rawStream(types.Dict{"Type": types.Name("Metadata"), "Subtype": types.Name("XML")}, packet))
	}
	return d.save(ctx, r)
}

// setIn replaces the property in XMP, where it may be an element or an attribute, under any prefix.
func (p property) setIn(rdf *etree.Element) {
	fresh, about := etree.NewElement(p.element), ""
	isOld := func(space, tag string) bool {
		// XMP has a second place for the keywords, and a third date.
		twin := p.param == "keywords" && space == xmpSpaces["dc"] && tag == "subject" || p.param == "dates" && tag == "MetadataDate"
		return twin || space == xmpSpaces[fresh.Space] && tag == fresh.Tag
	}
	for _, description := range rdf.ChildElements() {
		about = description.SelectAttrValue("about", about)
		description.Attr = slices.DeleteFunc(slices.Clone(description.Attr), func(a etree.Attr) bool { return isOld(a.NamespaceURI(), a.Key) })
		for _, e := range description.ChildElements() {
			if isOld(e.NamespaceURI(), e.Tag) {
				description.RemoveChild(e)
			}
		}
	}
	if p.value == "" {
		return
	}
	description := rdf.CreateElement(rdf.Space + ":Description")
	description.CreateAttr(rdf.Space+":about", about)
	description.CreateAttr("xmlns:"+fresh.Space, xmpSpaces[fresh.Space])
	if description.AddChild(fresh); p.list != "" {
		fresh = fresh.CreateElement(rdf.Space + ":" + p.list).CreateElement(rdf.Space + ":li")
	}
	if fresh.SetText(p.value); p.list == "Alt" {
		fresh.CreateAttr("xml:lang", "x-default")
	}
}
