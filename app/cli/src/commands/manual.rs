//! `completions` and `man`, both made from the definitions of the arguments.

use clap::CommandFactory;
use clap_mangen::Man;

use crate::Cli;
use crate::failure::Failure;
use crate::rows::print;

#[derive(clap::Args)]
pub(crate) struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<(), Failure> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "cyclesmith", &mut script);
        print(script)
    }
}

/// One page, with a section for each command.
pub(super) fn man() -> Result<(), Failure> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let (main, mut page) = (Man::new(cli.clone()), Vec::new());
    main.render_title(&mut page)?;
    main.render_name_section(&mut page)?;
    main.render_synopsis_section(&mut page)?;
    main.render_extra_section(&mut page)?;
    for command in cli.get_subcommands() {
        let (man, mut section) = (Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut section)?;
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        page.extend(format!(".SH {}\n", command.get_name().to_uppercase()).bytes());
        page.extend(
            String::from_utf8_lossy(&section)
                .replace(".SH ", ".SS ")
                .bytes(),
        );
    }
    print(page)
}
