package model

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/bureauhq/bureau/internal/schema"
)

// DefaultMirror serves release 4.1.0 of Tesseract's tessdata_fast, which is also
// what Debian packages. The sizes and hashes below are of that release.
const DefaultMirror = "https://raw.githubusercontent.com/tesseract-ocr/tessdata_fast/4.1.0"

// A Language is a model that can be downloaded.
type Language struct {
	// Code is Tesseract's, and Name is in English.
	Code, Name string
	Size       int64
	SHA256     string
}

// Languages lists the models that can be downloaded, by code.
func Languages() []Language { return slices.Clone(languages) }

// Lookup returns the language with the code.
func Lookup(code string) (Language, bool) {
	if i := slices.IndexFunc(languages, func(l Language) bool { return l.Code == code }); i >= 0 {
		return languages[i], true
	}
	return Language{}, false
}

// Hint returns the end of a message about an unknown code: the code that was
// probably meant by it, by a name such as German or by a tag such as de. It may
// be empty.
func Hint(given string) string {
	base, _ := language.Make(given).Base()
	iso := strings.Replace(base.ISO3(), "zho", "chi_sim", 1)
	var codes, meant []string
	for _, l := range languages {
		named := len(given) > 3 && strings.HasPrefix(strings.ToLower(l.Name), strings.ToLower(given))
		if codes = append(codes, l.Code); named || l.Code == iso && !language.Make(given).IsRoot() {
			meant = append(meant, l.Code)
		}
	}
	if meant = append(meant, schema.Suggest(given, codes, 1)...); len(meant) == 0 {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", meant[0])
}

var languages = []Language{
	{"ara", "Arabic", 1432056, "e3206d3dc87fd50c24a0fb9f01838615911d25168f4e64415244b67d2bb3e729"},
	{"ben", "Bengali", 855841, "31163084c279aaebd376216f0c3d5c17ad4b5fee8db49dae79c20000b5de5964"},
	{"bul", "Bulgarian", 1675212, "aebc9b0fcc8cfaf8a9f38a02bb7b85052bd850744696a2c11cf0081820e5b21e"},
	{"cat", "Catalan", 1146012, "250db73cd5b380d2798581295dc12f20d0828cdb335a65d833d12dfdbf57117d"},
	{"ces", "Czech", 3795684, "934bcaf97ef3348413263331131c9fa7f55f30db333c711929c124fb635f7e1b"},
	{"chi_sim", "Chinese (simplified)", 2469156, "a5fcb6f0db1e1d6d8522f39db4e848f05984669172e584e8d76b6b3141e1f730"},
	{"chi_tra", "Chinese (traditional)", 2366642, "529c5b5797d64b126065cd55f2bb4c7fd7b15790798091b1ff259941a829330b"},
	{"dan", "Danish", 2580059, "acb1fd074487a31d1294fcdfd7d7c673467ffd8aeacb2ccd61ebcbf04eb4e2fa"},
	{"deu", "German", 1525436, "19d219bbb6672c869d20a9636c6816a81eb9a71796cb93ebe0cb1530e2cdb22d"},
	{"ell", "Greek", 1419514, "4fba8a0b461038d51f1c20d043d4f2ac38c4e778f1b90830847f7bd8fa3ba726"},
	{"eng", "English", 4113088, "7d4322bd2a7749724879683fc3912cb542f19906c83bcc1a52132556427170b2"},
	{"fas", "Persian", 431500, "db1c0a91208aff00d3cf1ed2c1d23f76419afd5f024688b4f71adc3f2ce4a505"},
	{"fin", "Finnish", 7865732, "61a04cd62b507c3d9ae0e1cda399e6715ebf49dea9df47897c8acdcd3bd3e13c"},
	{"fra", "French", 1130365, "ced037562e8c80c13122dece28dd477d399af80911a28791a66a63ac1e3445ca"},
	{"heb", "Hebrew", 961404, "11f9e43ab227f786352a50f75c94c2e9906f1baba86d93276da19da7ce0904db"},
	{"hin", "Hindi", 1122751, "4c73ffc59d497c186b19d1e90f5d721d678ea6b2e277b719bee4e2af12271825"},
	{"hrv", "Croatian", 4103348, "9e515d9832ce259dbab550b1cc6b998f8b929faf2edacaaca981b05adb130571"},
	{"hun", "Hungarian", 5296273, "35067e7cfe102dcdc953f9a758fdfaa6296b17a1ee6d874ee780fa306430b9fb"},
	{"ind", "Indonesian", 1122661, "69786901da87ab8766c1ea7fbb10b28f2110c14da3f6c8f2735df131fba95d88"},
	{"ita", "Italian", 2701314, "b8f89e1e785118dac4d51ae042c029a64edb5c3ee42ef73027a6d412748d8827"},
	{"jpn", "Japanese", 2471260, "1f5de9236d2e85f5fdf4b3c500f2d4926f8d9449f28f5394472d9e8d83b91b4d"},
	{"kor", "Korean", 1677415, "6b85e11d9bbf07863b97b3523b1b112844c43e713df8b66418a081fd1060b3b2"},
	{"msa", "Malay", 1747801, "e41a3e5febfec50c90371eb1cbb17a48b10cad387900e3420b1f134c1b766cba"},
	{"nld", "Dutch", 6050296, "ced0e5e046a84c908a6aa7accbef9a232c4a5d9a8276691b81c6ee64d02963f6"},
	{"nor", "Norwegian", 3610079, "0451eb4f8049ae78196806bf878a389a2f40f1386fe038568cf4441226ba6ef2"},
	{"pol", "Polish", 4765518, "c4476cdbc0e33d898d32345122b7be1cbf85ace15f920f06c7714756e1ef79b2"},
	{"por", "Portuguese", 1982756, "c4932b937207a9514b7514d518b931a99938c02a28a5a5a553f8599ed58b7deb"},
	{"ron", "Romanian", 2376323, "9adfde6b51ba4b97efd10ea37c3070fd3fc2bad7815e81f5c3c198cd96216cc9"},
	{"rus", "Russian", 3861738, "e16e5e036cce1d9ec2b00063cf8b54472625b9e14d893a169e2b0dedeb4df225"},
	{"slk", "Slovak", 4427661, "fbcc400a9c74c6a13d922fcb1211b655d1b165387b675ed75cd2dbd756b974a5"},
	{"spa", "Spanish", 2294433, "6f2e04d02774a18f01bed44b1111f2cd7f3ba7ac9dc4373cd3f898a40ea6b464"},
	{"srp", "Serbian", 2149931, "aa41ae3d9cc705e60d398ab38a5c3cc8b772c0d420c7d4f0859beb13d0e321b6"},
	{"swe", "Swedish", 4167034, "f7304988d41f833efebcc2d529df54b1903ecebbc3da1faabd19a0fddd4fe586"},
	{"tam", "Tamil", 3237963, "d02fbec24be4b07e32e80d0ccfc3b6b67a3c5d61c9d0a7c8532677990912c6ec"},
	{"tel", "Telugu", 2769654, "d10691fddd5b67802e1c12800ebb321d3b8bcd8d24a2ac3ff206f93188c04ab5"},
	{"tha", "Thai", 1072600, "294227cc2d1292b0acb28d61d4115c88252b96d466ca90b417cf4cf0c67bf07c"},
	{"tur", "Turkish", 4550554, "7393381111e1152420fc4092cb44eef4237580d21b92bf30d7d221aad192c6b7"},
	{"ukr", "Ukrainian", 3825102, "d59e53e2bded32f4445f124b4b00240fcac7e8044c003ab822ccb94f0b3db59b"},
	{"urd", "Urdu", 1398718, "62e8250ce2a994106e313a82e26a516a39e2cf159d0ce3c5b5008387fd0d555f"},
	{"vie", "Vietnamese", 531275, "79df64caf7bcfb2a27df5042ecb6121e196eada34da774956995747636d5bfa1"},
}
