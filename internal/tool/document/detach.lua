-- Leaves a document with nothing that a writer would fetch.
--
-- Each picture that the document holds is saved in the working folder, under a
-- name that starts with BUREAU_PICTURE. When BUREAU_PACKED is true, the writer
-- would pack whatever else is referred to, so those references are dropped, and
-- each lost picture is named on standard output. A document with no title gets
-- BUREAU_TITLE in the field BUREAU_TITLE_FIELD, if there is one.
--
-- The file "assets" has the name and the path of each picture that was given beside
-- the document, each ended by NUL. Those count as held.

local prefix, packed = os.getenv('BUREAU_PICTURE'), os.getenv('BUREAU_PACKED') == 'true'
local saved, count = {}, 0

local function read(path)
  local file = assert(io.open(path, 'rb'))
  local content = assert(file:read('a'))
  assert(file:close())
  return content
end

local assets = {}
for name, path in read('assets'):gmatch('([^\0]*)\0([^\0]*)\0') do
  assets[name] = path
end

local function asset(source)
  local name = source:match('^[^?#]*'):gsub('^.*/', ''):gsub('%%(%x%x)', function(hex)
    return string.char(tonumber(hex, 16))
  end)
  return assets[name] and read(assets[name])
end

local function save(source)
  local _, content = pandoc.mediabag.lookup(source)
  content = content or asset(source)
  if content then
    count = count + 1
    local name = prefix .. count .. '.' .. (source:match('%.(%w%w%w%w?)$') or 'img')
    local file = assert(io.open(name, 'wb'))
    assert(file:write(content))
    assert(file:close())
    return name
  end
end

function Image(image)
  saved[image.src] = saved[image.src] or save(image.src)
  if saved[image.src] then
    image.src = saved[image.src]
    return image
  elseif packed and not image.src:match('^data:') then
    print((image.src:gsub('%c', ' ')))
    return image.caption
  end
end

function RawBlock(raw)
  if packed then
    for source in raw.text:gmatch('<img[^<>]-src=["\']([^"\'%c]*)') do
      print(source)
    end
    return {}
  end
end

function RawInline(raw)
  return packed and raw.text:match('^<br%s*/?>$') and pandoc.LineBreak() or RawBlock(raw)
end

-- Other fields, such as css and cover-image, name files.
function Meta(meta)
  local kept = {}
  for _, name in ipairs { 'title', 'subtitle', 'author', 'date', 'abstract', 'lang', 'dir' } do
    kept[name] = meta[name]
  end
  local fallback = os.getenv('BUREAU_TITLE_FIELD')
  if fallback ~= '' and not kept.title then
    kept[fallback] = os.getenv('BUREAU_TITLE')
  end
  return kept
end
