function written = jitlens (output, info)
  %JITLENS  Draw the flame graph of the profile, in Octave or MATLAB.
  %
  %     profile on; work (); profile off; jitlens
  %
  %   JITLENS writes profile.svg in the current folder, and opens it if there is a desktop.
  %   JITLENS (OUTPUT) writes that file and does not open it. The name ends in .svg, .png or .html.
  %   JITLENS (OUTPUT, INFO) draws INFO, a value that profile ('info') returned earlier.
  %   WRITTEN = JITLENS (...) returns the file's name.
  %
  %   It runs the jitlens program: the one that the environment variable JITLENS names, else the one on the PATH.

  if nargin < 1
    output = 'profile.svg';
  end
  if nargin < 2
    info = profile ('info');
  end
  if ~isstruct (info) || ~isfield (info, 'FunctionTable') || isempty (info.FunctionTable)
    error ('jitlens:empty', 'jitlens: the profile is empty; run your code between "profile on" and "profile off"');
  end
  output = char (output);
  program = getenv ('JITLENS');
  if isempty (program)
    program = 'jitlens';
  end

  subject = main_function (info);
  folder = tempname ();
  mkdir (folder);
  % A page takes its title from this name.
  saved = fullfile (folder, [regexprep(subject, '\W', '_') '.mat']);
  cleanup = onCleanup (@() remove (saved, folder));
  save (saved, 'info', '-v7');
  words = {program, 'flame', saved, ['--output=' output], ['--own=' own_pattern(info)]};
  if isempty (regexpi (output, '\.html?$', 'once'))
    words{end + 1} = ['--title=Profile of ' subject];
  end
  [status, message] = system ([strjoin(cellfun (@quoted, words, 'UniformOutput', false), ' ') ' 2>&1']);
  if any (status == [127, 9009])
    error ('jitlens:missing', 'jitlens: cannot run "%s"; put it on the PATH, or set JITLENS to its path', program);
  elseif status ~= 0
    error ('jitlens:failed', 'jitlens: %s', strtrim (message));
  end
  fprintf ('%s', message);

  if nargout > 0
    written = output;
  elseif nargin < 1
    show (fullfile (pwd (), output));
  end
end

function name = main_function (info)
  % The function under which most time was spent. Octave's table has self times, and MATLAB's has totals.
  if isfield (info, 'Hierarchical') && isfield (info.Hierarchical, 'TotalTime')
    [~, root] = max ([info.Hierarchical.TotalTime]);
    index = info.Hierarchical(root).Index;
  else
    [~, index] = max ([info.FunctionTable.TotalTime]);
  end
  name = info.FunctionTable(index).FunctionName;
end

function pattern = own_pattern (info)
  % Matches the functions that are the user's. Only the interpreter knows where a name comes from.
  names = unique (strtok ({info.FunctionTable.FunctionName}, '>@'));
  own = names(cellfun (@is_own, names));
  pattern = ['^(' strjoin(own, '|') ')([>@]|$)'];
end

function answer = is_own (name)
  is_operator = isempty (regexp (name, '^[A-Za-z][\w.]*$', 'once'));
  library = ['^' regexptranslate('escape', matlabroot ()) '.(share|lib\w*|toolbox)[\\/]'];
  answer = ~is_operator && ~exist (name, 'builtin') && isempty (regexp (which (name), library, 'once'));
end

function word = quoted (text)
  % Makes TEXT one word for the shell, with no character in it special.
  if ~ispc ()
    word = ['''' strrep(text, '''', '''\''''') ''''];
  elseif any (ismember (text, ['"%' char([10, 13])]))
    error ('jitlens:name', 'jitlens: cmd.exe cannot pass a name with " or %% in it: %s', text);
  else
    word = ['"' text '"'];
  end
end

function remove (file, folder)
  if exist (file, 'file')
    delete (file);
  end
  rmdir (folder);
end

function show (file)
  fprintf ('The flame graph is in %s\n', file);
  if ispc ()
    system (['start "" ' quoted(file)]);
  elseif ismac ()
    system (['open ' quoted(file)]);
  elseif ~isempty (getenv ('DISPLAY')) || ~isempty (getenv ('WAYLAND_DISPLAY'))
    system (['xdg-open ' quoted(file) ' >/dev/null 2>&1 &']);
  end
end
